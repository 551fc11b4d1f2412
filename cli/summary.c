/* hpccheck summary: counts from the log. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/number.h"
#include "base/quote.h"
#include "command.h"
#include "output/summary.h"

enum {
    TOP = 't',
    DEFAULT_TOP = 10,
    BAR_WIDTH = 24,
    BUFFER_BYTES = 2 * SUMMARY_MAX_LINE_BYTES
};

/* Not getline(), which would hold a line of any length. Returns false on a read error. */
static bool read_lines(struct summary *summary, int fd, char buffer[BUFFER_BYTES])
{
    size_t held = 0;
    bool overlong = false;

    for (;;) {
        const ssize_t got = TEMP_FAILURE_RETRY(read(fd, buffer + held, BUFFER_BYTES - held));
        if (got <= 0) {
            if (held > 0 && !overlong)
                summary_add_line(summary, buffer, held);
            return got == 0;
        }
        const char *line = buffer;
        const char *end = buffer + held + got;
        for (const char *stop = NULL; (stop = memchr(line, '\n', (size_t)(end - line)));
             line = stop + 1) {
            if (!overlong)
                summary_add_line(summary, line, (size_t)(stop - line));
            overlong = false;
        }
        held = (size_t)(end - line);
        if (held == BUFFER_BYTES) {
            summary->other_lines += !overlong;
            overlong = true;
            held = 0;
        }
        memmove(buffer, line, held);
    }
}

static bool read_file(struct summary *summary, const char *path, char buffer[BUFFER_BYTES])
{
    if (text_is(path, "-"))
        return read_lines(summary, STDIN_FILENO, buffer);

    const int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    const bool done = read_lines(summary, fd, buffer);
    const int error = errno;
    close(fd);
    errno = error;
    return done;
}

static const char *actions_text(struct arena *arena, const struct tally *tally)
{
    static const char *const done[] = {"warned", "fixed", "refused"};
    struct strings parts = {0};

    for (size_t i = COUNT_OF(done); i-- > 0;) {
        if (tally->taken[i] > 0)
            strings_add(arena, &parts,
                        text_format(arena, "%" PRIu64 " %s", tally->taken[i], done[i]));
        if (tally->withheld[i] > 0)
            strings_add(arena, &parts,
                        text_format(arena, "%" PRIu64 " would be %s", tally->withheld[i], done[i]));
    }
    return parts.count > 0 ? text_format(arena, " (%s)", strings_join(arena, parts, ", ")) : "";
}

static void add_table(struct text *text, const struct tallies *tallies, const char *name,
                      uint64_t top)
{
    static const char full_bar[BAR_WIDTH + 1] = "########################";

    text_addf(text, "\nBy %s\n", name);
    for (size_t i = 0; i < tallies->count && i < top; i++) {
        const struct tally *tally = tallies->items[i];
        const uint64_t width =
            number_max(number_times(tally->count, BAR_WIDTH) / tallies->items[0]->count, 1);
        text_addf(text, "  %9" PRIu64 " %-*.*s %s%s\n", tally->count, BAR_WIDTH, (int)width,
                  full_bar, quote_visible(text->arena, tally->key),
                  actions_text(text->arena, tally));
    }
    if (tallies->count > top)
        text_addf(text, "  and %" PRIu64 " more\n", tallies->count - top);
}

static void print_text(const struct invocation *invocation, const struct summary *summary,
                       uint64_t top)
{
    struct text text = {.arena = invocation->arena};

    text_addf(&text,
              "%" PRIu64 " record%s, %" PRIu64 " with an error of hpccheck's own; skipped %" PRIu64
              " torn or unknown record%s and %" PRIu64 " other line%s\n",
              summary->records, text_plural(summary->records), summary->errors, summary->unreadable,
              text_plural(summary->unreadable), summary->other_lines,
              text_plural(summary->other_lines));
    for (enum dimension by = 0; by < DIMENSION_COUNT && summary->records > 0; by++)
        add_table(&text, &summary->by[by], dimension_names[by],
                  by == BY_FINDING ? number_max(top, CHECK_COUNT) : top);
    command_print(invocation, text_string(&text));
}

static void add_actions(struct json entry, const char *key, const uint64_t counts[3])
{
    const struct json object = json_add_object(entry, key);

    for (enum action action = ACTION_WARN; action <= ACTION_REFUSE; action++)
        json_add_number(object, action_names[action], counts[action - ACTION_WARN]);
}

static void print_json(const struct invocation *invocation, const struct summary *summary)
{
    const struct json json = command_json(invocation);

    json_add_number(json, "records", summary->records);
    json_add_number(json, "errors", summary->errors);
    json_add_number(json, "unreadable", summary->unreadable);
    json_add_number(json, "other_lines", summary->other_lines);
    for (enum dimension by = 0; by < DIMENSION_COUNT; by++) {
        const struct json list =
            json_add_array(json, text_format(json.arena, "by_%s", dimension_names[by]));
        for (size_t i = 0; i < summary->by[by].count; i++) {
            const struct tally *tally = summary->by[by].items[i];
            const struct json entry = json_add_object(list, NULL);
            json_add_string(entry, "key", tally->key);
            json_add_number(entry, "count", tally->count);
            if (by == BY_FINDING) {
                add_actions(entry, "taken", tally->taken);
                add_actions(entry, "withheld", tally->withheld);
            }
        }
    }
    command_print_json(json);
}

static int run(const struct invocation *invocation)
{
    struct summary *summary = summary_new(invocation->arena);
    char *buffer = arena_alloc(invocation->arena, BUFFER_BYTES);
    const uint64_t top =
        invocation->options[TOP] ? number_or(invocation->options[TOP], 0) : DEFAULT_TOP;
    struct strings files = invocation->operands;
    int status = EX_OK;

    if (top == 0)
        return command_fail(invocation, EX_USAGE, "--top needs a positive number");
    if (files.count == 0 && isatty(STDIN_FILENO))
        return command_fail(
            invocation, EX_USAGE,
            "name a log file, or pipe one in: journalctl -t hpccheck | hpccheck summary");
    if (files.count == 0)
        files = strings_split(invocation->arena, "-", " ");
    for (size_t i = 0; i < files.count; i++) {
        const char *path = files.items[i];
        if (text_ends(path, ".gz") || text_ends(path, ".xz") || text_ends(path, ".zst") ||
            text_ends(path, ".bz2"))
            status = command_fail(invocation, EX_NOINPUT,
                                  "%s is compressed; pipe it in, as with zcat", path);
        else if (!read_file(summary, path, buffer))
            status =
                command_fail(invocation, EX_NOINPUT, "cannot read %s: %s", path, strerror(errno));
    }
    summary_sort(summary);
    if (invocation->json)
        print_json(invocation, summary);
    else
        print_text(invocation, summary, top);
    return status;
}

static const struct option long_options[] = {
    {"top", required_argument, NULL, TOP},
    {"json", no_argument, NULL, OPTION_JSON},
    {"help", no_argument, NULL, OPTION_HELP},
    {0},
};

const struct subcommand summary_command = {
    "summary",
    run,
    "[--top=N] [--json] [FILE...]",
    "count the log's records by finding, program, user and node",
    ":h",
    long_options,
    "Counts hpccheck's records in the files, or in standard input. Other lines are skipped.\n\n"
    "  --top=N   how many rows each table shows (default: 10)\n"
    "  --json    print JSON, with every row\n",
};
