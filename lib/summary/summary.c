#include "summary/summary.h"

#include <stdlib.h>
#include <string.h>

#include "base/number.h"
#include "summary/steps.h"

const char *const dimension_names[DIMENSION_COUNT] = {"finding", "program", "user", "node"};

/* A million CPUs for 11 days. */
#define MAX_STEP_CPU_SECONDS 1e12F

/* A tally, and what is needed to count a step in it only once. */
struct row {
    struct tally tally;
    uint64_t latest_step;
    /* For a finding: the strongest of each among that step's records. */
    enum action action;
    enum action withheld;
};

struct table {
    struct tallies *tallies;
    /* By name_id. */
    struct row **rows;
};

struct counter {
    struct arena *arena;
    const struct store *store;
    struct summary *summary;
    struct table by[DIMENSION_COUNT];
    struct table reasons;
    struct table review;
    struct table fix_review;
    /* The findings of the step at hand. */
    struct row **findings;
    size_t finding_count;
};

/* What a step's records say when taken together. */
struct step_story {
    bool has_finding;
    bool has_error;
    bool is_dry_run;
    bool was_refused;
    bool has_outcome;
    bool every_node_exited_zero;
    float cpu_seconds;
    enum step_outcome outcome;
    enum coverage coverage;
    name_id unseen;
    name_id user;
    name_id program;
    /* The first record with a refusal that was withheld, or NULL. */
    const struct stored_record *spared;
    /* Likewise with a fix. */
    const struct stored_record *unfixed;
};

static struct table table_new(const struct store *store, struct tallies *tallies)
{
    return (struct table){tallies,
                          arena_array(store->arena, store->name_count, sizeof(struct row *))};
}

static struct row *row_of(struct counter *counter, struct table *table, name_id name)
{
    struct tallies *tallies = table->tallies;

    if (!table->rows[name]) {
        table->rows[name] = arena_alloc(counter->arena, sizeof(struct row));
        table->rows[name]->tally.key = counter->store->names[name];
        tallies->items = arena_grow(counter->arena, (void *)tallies->items, tallies->count,
                                    sizeof(struct tally *));
        tallies->items[tallies->count++] = &table->rows[name]->tally;
    }
    return table->rows[name];
}

/* Returns false if the step at hand is in the row already. */
static bool count_step_in(const struct counter *counter, struct row *row)
{
    if (row->latest_step == counter->summary->steps)
        return false;
    row->latest_step = counter->summary->steps;
    row->tally.count++;
    return true;
}

static void gather_findings(struct counter *counter, const struct stored_record *record,
                            struct step_story *story)
{
    for (size_t i = 0; i < record->finding_count; i++) {
        const struct stored_finding finding = counter->store->findings[record->first_finding + i];
        struct row *row = row_of(counter, &counter->by[BY_FINDING], finding.id);
        if (count_step_in(counter, row)) {
            row->action = row->withheld = ACTION_OFF;
            counter->findings[counter->finding_count++] = row;
        }
        row->action = (enum action)number_max(row->action, finding.action);
        row->withheld = (enum action)number_max(row->withheld, finding.withheld);
        story->has_finding = true;
        story->was_refused |= finding.action == ACTION_REFUSE;
        if (finding.withheld == ACTION_REFUSE && !story->spared)
            story->spared = record;
        if (finding.withheld == ACTION_FIX && !story->unfixed)
            story->unfixed = record;
    }
}

/* How well a record knows the program. After a death, a node knows only the command as typed. */
static unsigned program_rank(const struct stored_record *record)
{
    static const unsigned ranks[KIND_COUNT] = {[KIND_NODE_AFTER_DEATH] = 1,
                                               [KIND_OUTCOME] = 2,
                                               [KIND_NODE_AT_LAUNCH] = 3,
                                               [KIND_LAUNCH] = 4};

    if (record->program == NO_NAME)
        return 0;
    return record->coverage == COVERAGE_WHILE_RUNNING ? KIND_COUNT + 1 : ranks[record->kind];
}

/* How well a record says what was seen of the step. Each component of a heterogeneous step logs a
 * launch, and the one with MPI counts. A later node says only that its own inspection failed. */
static unsigned coverage_rank(const struct stored_record *record)
{
    static const unsigned ranks[COVERAGE_COUNT] = {[COVERAGE_NO_MPI] = 2,
                                                   [COVERAGE_UNKNOWN] = 3,
                                                   [COVERAGE_WHILE_RUNNING] = 4,
                                                   [COVERAGE_BEFORE_LAUNCH] = 5};

    if (record->coverage == COVERAGE_NOT_RECORDED)
        return 0;
    return record->kind == KIND_LAUNCH || record->kind == KIND_OUTCOME ? ranks[record->coverage]
                                                                       : 1;
}

static struct step_story read_story(struct counter *counter, struct step_records step)
{
    struct step_story story = {.every_node_exited_zero = true, .coverage = COVERAGE_NOT_RECORDED};
    unsigned best_program = 0;
    unsigned best_coverage = 0;

    counter->finding_count = 0;
    for (const struct stored_record *record = step.items; record < step.items + step.count;
         record++) {
        gather_findings(counter, record, &story);
        if (record->finding_count > 0 || record->has_error)
            count_step_in(counter, row_of(counter, &counter->by[BY_NODE], record->node));
        if (record->cpu_seconds > story.cpu_seconds)
            story.cpu_seconds = record->cpu_seconds;
        story.has_error |= record->has_error;
        story.is_dry_run |= record->is_dry_run;
        if (story.user == NO_NAME)
            story.user = record->user;
        if (program_rank(record) > best_program) {
            best_program = program_rank(record);
            story.program = record->program;
        }
        if (coverage_rank(record) > best_coverage) {
            best_coverage = coverage_rank(record);
            story.coverage = record->coverage;
            story.unseen = record->unseen;
        }
        if (record->kind == KIND_OUTCOME) {
            story.has_outcome = true;
            story.every_node_exited_zero &= record->exited_zero;
            story.outcome = (enum step_outcome)number_max(story.outcome, record->outcome);
        }
    }
    if (!story.has_outcome)
        story.outcome = STEP_UNKNOWN;
    return story;
}

static bool ran(const struct step_story *story)
{
    return !story->was_refused && !story->is_dry_run;
}

static bool exited_zero(const struct step_story *story)
{
    return ran(story) && story->has_outcome && story->every_node_exited_zero;
}

static bool needs_review(const struct step_story *story)
{
    return story->spared && exited_zero(story);
}

static void count_finding(struct arena *arena, struct row *row, const struct step_story *story)
{
    if (!row->tally.finding)
        row->tally.finding = arena_alloc(arena, sizeof *row->tally.finding);

    struct finding_figures *figures = row->tally.finding;
    /* A dry run does nothing, in any mode. */
    if (story->is_dry_run)
        return;
    figures->taken[row->action]++;
    /* Anyone can write to syslog, so no record may overflow the sum. */
    figures->cpu_seconds +=
        story->cpu_seconds < MAX_STEP_CPU_SECONDS ? (uint64_t)story->cpu_seconds : 0;
    if (row->withheld > row->action)
        figures->withheld[row->withheld]++;
    if (ran(story) && row->action < ACTION_FIX)
        figures->outcomes[story->outcome]++;
    figures->to_review += needs_review(story) && row->withheld == ACTION_REFUSE;
}

/* It goes under the program as known at the launch, since that is what an exemption must name. */
static void add_to_review(struct counter *counter, const struct step_story *story,
                          enum action withheld)
{
    const bool is_refusal = withheld == ACTION_REFUSE;
    const struct stored_record *record = is_refusal ? story->spared : story->unfixed;
    struct row *row =
        row_of(counter, is_refusal ? &counter->review : &counter->fix_review, record->program);
    const char *user = counter->store->names[story->user];

    if (!row->tally.review)
        row->tally.review = arena_alloc(counter->arena, sizeof *row->tally.review);

    struct review_figures *review = row->tally.review;
    count_step_in(counter, row);
    review->outcomes[story->outcome]++;
    for (size_t i = 0; i < counter->finding_count; i++) {
        const struct row *finding = counter->findings[i];
        if (finding->withheld == withheld && review->findings.count < CHECK_COUNT &&
            !strings_has(review->findings, finding->tally.key))
            strings_add(counter->arena, &review->findings, finding->tally.key);
    }
    if (!strings_has(review->users, user)) {
        review->has_more_users = review->users.count == MAX_REVIEW_USERS;
        if (!review->has_more_users)
            strings_add(counter->arena, &review->users, user);
    }
    if (record->time >= review->time) {
        review->time = record->time;
        review->job = record->job;
        review->step = record->step;
        review->user = user;
    }
}

static void count_step(void *context, struct step_records step)
{
    struct counter *counter = context;
    struct summary *summary = counter->summary;

    summary->steps++;

    const struct step_story story = read_story(counter, step);
    summary->steps_with_findings += story.has_finding;
    summary->dry_runs += story.is_dry_run;
    summary->coverage[story.coverage]++;
    if (story.coverage == COVERAGE_UNKNOWN)
        count_step_in(counter, row_of(counter, &counter->reasons, story.unseen));
    if (story.has_finding || story.has_error) {
        count_step_in(counter, row_of(counter, &counter->by[BY_PROGRAM], story.program));
        count_step_in(counter, row_of(counter, &counter->by[BY_USER], story.user));
    }
    for (size_t i = 0; i < counter->finding_count; i++)
        count_finding(counter->arena, counter->findings[i], &story);
    if (story.spared && ran(&story)) {
        summary->would_be_refused.steps++;
        summary->would_be_refused.exited_zero += needs_review(&story);
        summary->would_be_refused.end_unknown += !story.has_outcome;
    }
    if (needs_review(&story))
        add_to_review(counter, &story, ACTION_REFUSE);
    if (story.unfixed && exited_zero(&story))
        add_to_review(counter, &story, ACTION_FIX);
}

static int by_count(const void *a, const void *b)
{
    const struct tally *first = *(const struct tally *const *)a;
    const struct tally *second = *(const struct tally *const *)b;

    if (first->count != second->count)
        return first->count > second->count ? -1 : 1;
    return strcmp(first->key, second->key);
}

static int by_text(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static void sort_tallies(struct tallies *tallies)
{
    if (tallies->count > 1)
        qsort((void *)tallies->items, tallies->count, sizeof(struct tally *), by_count);
}

static void sort_review(struct tallies *tallies)
{
    sort_tallies(tallies);
    for (size_t i = 0; i < tallies->count; i++) {
        const struct review_figures *review = tallies->items[i]->review;
        qsort((void *)review->findings.items, review->findings.count, sizeof(char *), by_text);
        qsort((void *)review->users.items, review->users.count, sizeof(char *), by_text);
    }
}

struct summary *summary_make(struct reader *reader)
{
    struct store *store = reader->store;
    struct summary *summary = arena_alloc(store->arena, sizeof *summary);
    struct counter counter = {
        store->arena,
        store,
        summary,
        .reasons = table_new(store, &summary->unknown_reasons),
        .review = table_new(store, &summary->review),
        .fix_review = table_new(store, &summary->fix_review),
        .findings = arena_array(store->arena, store->name_count, sizeof(struct row *)),
    };

    summary->lines = reader->counts;
    summary->since = reader->since;
    for (enum dimension by = 0; by < DIMENSION_COUNT; by++)
        counter.by[by] = table_new(store, &summary->by[by]);
    steps_visit(store, count_step, &counter);
    store_drop_records(store);

    for (enum dimension by = 0; by < DIMENSION_COUNT; by++)
        sort_tallies(&summary->by[by]);
    sort_tallies(&summary->unknown_reasons);
    sort_review(&summary->review);
    sort_review(&summary->fix_review);
    return summary;
}

bool summary_covers_all_steps(const struct summary *summary)
{
    return summary->lines.records > 0 && summary->lines.from_full_logs == summary->lines.records;
}
