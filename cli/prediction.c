#include "prediction.h"

#include <pwd.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/env.h"
#include "base/number.h"
#include "node/node.h"
#include "output/message.h"
#include "output/record.h"
#include "slurm/multiprog.h"
#include "slurm/step.h"

struct memlock prediction_memlock(const struct node *node)
{
    struct rlimit limit;

    if (node->recorded) {
        const uint64_t hard = node_recorded(node, "memlock_hard", UNLIMITED);
        return (struct memlock){env_get(node->record, "memlock_hard") != NULL,
                                number_min(node_recorded(node, "memlock_soft", hard), hard), hard};
    }
    if (getrlimit(RLIMIT_MEMLOCK, &limit) != 0)
        return (struct memlock){0};
    return (struct memlock){true, limit.rlim_cur == RLIM_INFINITY ? UNLIMITED : limit.rlim_cur,
                            limit.rlim_max == RLIM_INFINITY ? UNLIMITED : limit.rlim_max,
                            .propagated = true};
}

void prediction_set_mpi(struct arena *arena, struct step *step, const char *mpi)
{
    step_set_mpi(step, mpi);
    /* Of what Slurm would add, these are what a check can ask to have removed. */
    step->env =
        env_with(arena, step->env, "PMIX_NAMESPACE", step->pmi == PMI_PMIX ? "slurm.pmix" : NULL);
}

struct step prediction_step(struct arena *arena, const struct settings *settings,
                            struct layout layout, const char *mpi, struct strings argv)
{
    const struct node *node = node_new(arena, settings->sysroot);
    /* Only a rule on users is worth a question to the name service. */
    const struct passwd *user = settings->rule_count > 0 ? getpwuid(getuid()) : NULL;
    struct step step = {
        /* Root is exempt from memlock, but asks on behalf of users who are not. */
        .uid = getuid() == 0 ? UINT32_MAX : getuid(),
        .user = user ? text_copy(arena, user->pw_name) : NULL,
        .tasks = layout.tasks,
        .nodes = layout.nodes,
        .layout = layout,
        .local_tasks = layout.tasks_on[0],
        .leads = true,
        .origin = ORIGIN_NOT_CHOSEN,
        .argv = argv,
        .env = env_with(arena, env_view(environ), "SLURM_STEP_ID", "0"),
        .memlock = prediction_memlock(node),
    };

    step.account = env_value(step.env, "SLURM_JOB_ACCOUNT");
    step.partition = env_value(step.env, "SLURM_JOB_PARTITION");
    step.container = step_names_container(step.env);
    step.task_prolog = env_value(step.env, "SLURM_TASK_PROLOG");
    step.memlock.raisable = settings->memlock_raise_hard;
    prediction_set_mpi(arena, &step, mpi);
    return step;
}

void prediction_place_multi_prog(struct arena *arena, struct step *step)
{
    struct multiprog file;
    uint32_t rank = 0;

    if (step->argv.count < 2 || !multiprog_parse(arena, step->argv.items[1], &file))
        return;
    for (size_t i = 0; i < file.count; i++)
        if (multiprog_first_ranks(&file, &file.lines[i], step->tasks, &rank, 1))
            strings_add(arena, &step->ranks, text_format(arena, "%" PRIu32, rank));
    step->local_tasks = (uint32_t)step->ranks.count;
}

const char *prediction_job_options(struct arena *arena, const struct srunline *line,
                                   struct job_options *job_options)
{
    const char *text = step_job_words(arena, line, env_view(environ));

    *job_options = (struct job_options){0};
    return text ? job_options_parse(arena, text, job_options) : NULL;
}

struct inspection *prediction_inspect(struct arena *arena, const struct settings *settings,
                                      const struct job_options *job_options,
                                      const struct step *step)
{
    const struct request request = {settings, job_options, step, getenv("SLURM_CONF")};

    return inspect(arena, &request);
}

const char *prediction_verdict(const struct inspection *inspection)
{
    const enum action verdict = inspection_verdict(inspection);

    return verdict == ACTION_OFF ? "ok" : message_verb(verdict);
}

static void add_cures(struct json entry, const struct finding *finding)
{
    const struct cure first = finding->cures[0];
    struct cure other = {0};

    for (size_t i = 1; i < finding->cure_count && !other.condition; i++)
        if (finding->cures[i].condition)
            other = finding->cures[i];
    /* With its condition, so that a reader of this field alone does not take it for certain. */
    json_add_string(entry, "cure",
                    first.condition
                        ? text_format(entry.arena, "%s: %s", first.condition, first.text)
                        : first.text);
    json_add_string(entry, "other_cure", other.text);
    json_add_string(entry, "other_purpose", other.condition);

    const struct json list = json_add_array(entry, "cures");
    for (size_t i = 0; i < finding->cure_count; i++) {
        const struct json cure = json_add_object(list, NULL);
        json_add_string(cure, "condition", finding->cures[i].condition);
        json_add_string(cure, "text", finding->cures[i].text);
    }
}

void prediction_add_findings(struct json json, const struct inspection *inspection)
{
    const struct json list = json_add_array(json, "findings");

    for (size_t i = 0; i < inspection->findings.count; i++) {
        const struct finding *finding = inspection->findings.items[i];
        const struct json entry = json_add_object(list, NULL);
        json_add_string(entry, "id", checks[finding->id]->id);
        json_add_string(entry, "action", record_action(finding));
        json_add_string(entry, "withheld", record_withheld(finding));
        json_add_string(entry, "title", finding->title);
        json_add_string(entry, "found", finding->found);
        json_add_string(entry, "result", finding->result.in[TENSE_BEFORE]);
        json_add_string(entry, "doubt", finding->doubt);
        add_cures(entry, finding);
        json_add_string(entry, "fix", message_change(json.arena, inspection->step, finding));
    }
}

static void add_adapter(struct json entry, const struct adapter *adapter)
{
    json_add_string(entry, "name", adapter->name);
    json_add_string(entry, "driver", adapter->driver);
    json_add_known(entry, "mtt_bytes", adapter->mtt.bytes);
    json_add_known(entry, "contexts", adapter->contexts);
    if (adapter->contexts > 0)
        json_add_number(entry, "free_contexts", adapter->free_contexts);
    else
        json_add_string(entry, "free_contexts", NULL);

    const struct json ports = json_add_array(entry, "ports");
    for (size_t i = 0; i < adapter->port_count; i++) {
        const struct json port = json_add_object(ports, NULL);
        json_add_string(port, "number", adapter->ports[i].number);
        json_add_string(port, "state", adapter->ports[i].state);
        json_add_string(port, "link_layer", adapter->ports[i].link_layer);
    }
}

void prediction_add_node(struct json json, const struct node *node, const struct memlock *memlock)
{
    const struct json object = json_add_object(json, "node");
    const struct json adapters = json_add_array(object, "adapters");

    for (size_t i = 0; i < node->adapter_count; i++)
        add_adapter(json_add_object(adapters, NULL), &node->adapters[i]);
    json_add_number(object, "page_size", node->page_size);
    json_add_known(object, "ram_bytes", node->ram);
    json_add_known(object, "cores", node->cores);
    json_add_known(object, "shm_bytes", node->shm.size);
    json_add_number(object, "shm_used_bytes", node->shm.used);
    if (memlock->known) {
        const struct json limits = json_add_object(object, "memlock");
        json_add_number(limits, "soft", memlock->soft);
        json_add_number(limits, "hard", memlock->hard);
    } else {
        json_add_string(object, "memlock", NULL);
    }
}
