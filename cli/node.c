/* hpccheck node: would this node let a parallel job register memory? */
#include <unistd.h>

#include "archive.h"
#include "base/env.h"
#include "base/number.h"
#include "base/quote.h"
#include "command/command.h"
#include "inspect/probe.h"
#include "node/node.h"
#include "output/message.h"
#include "output/report.h"
#include "prediction.h"
#include "program/mpi.h"
#include "program/program.h"
#include "program/transport.h"
#include "rules/registration.h"
#include "slurm/step.h"

enum {
    PROBE = 'P',
    QUIET = 'q',
    NAME_BYTES = 256
};

static const enum check_id node_checks[] = {CHECK_MEMLOCK_HARD, CHECK_REGISTRATION_HEADROOM,
                                            CHECK_SHM_SPACE};

static const char *short_host_name(struct arena *arena)
{
    char name[NAME_BYTES] = "";

    return gethostname(name, sizeof name - 1) == 0 && *name
               ? strings_fields(arena, name, ".").items[0]
               : NULL;
}

static const struct program *typical_program(struct arena *arena)
{
    struct program *program = program_new(arena);

    program->command->name = "a parallel job";
    program->mpi->initialised = true;
    return program;
}

/* The same checks as for a step: of one task here, with all the memory, that uses the adapter. */
static struct inspection examine(struct arena *arena, const struct settings *settings,
                                 struct step *step)
{
    static const struct transport transport = {.verbs = USE_DEFAULT,
                                               .verbs_user = "a parallel job"};
    const struct program *program = typical_program(arena);
    const struct job_options job_options = {.report = true};
    struct inspection inspection = {step, node_new(arena, settings->sysroot),
                                    .findings.arena = arena};
    const struct facts facts = {step,
                                inspection.node,
                                program,
                                .local_tasks = 1,
                                .transport = &transport,
                                .memlock_min = settings->memlock_min,
                                .memlock_min_is_set = settings->memlock_min_is_set};

    step->node_name = inspection.node->recorded ? "the recorded node" : short_host_name(arena);
    inspection.policy = policy_for(arena, settings, &job_options, step, (struct strings){0});
    node_read_adapters(arena, inspection.node, false);
    node_read_shm(inspection.node);
    node_read_topology(arena, inspection.node);
    for (size_t i = 0; i < COUNT_OF(node_checks); i++) {
        inspection.findings.current = node_checks[i];
        if (!policy_drops(&inspection.policy, node_checks[i]))
            checks[node_checks[i]]->run(&facts, &inspection.findings);
    }
    for (size_t i = 0; i < inspection.findings.count; i++) {
        policy_decide(arena, &inspection.policy, &facts, inspection.findings.items[i]);
        inspection.refused |= inspection.findings.items[i]->action == ACTION_REFUSE;
    }
    return inspection;
}

static void add_details(struct text *text, const struct inspection *inspection)
{
    struct arena *arena = text->arena;
    const struct node *node = inspection->node;
    const struct memlock *memlock = &inspection->step->memlock;
    const uint64_t table = registration_table_bytes(node);

    report_node(text, node, memlock);
    if (node->ram > 0)
        report_line(text, "memory", "%s%s", size_text(arena, node->ram),
                    node->cores ? text_format(arena, ", %" PRIu32 " cores", node->cores) : "");
    if (node_active(node))
        report_line(text, "headroom", "%s for each task (memlock); %s for all together (MTT)",
                    memlock->known ? size_text(arena, memlock->hard) : "unknown",
                    table ? size_text(arena, table) : "no known limit");
}

/* NHC shows a check's first line as the node's reason, so the verdict comes first. */
static void print_text(const struct invocation *invocation, const struct inspection *inspection,
                       const struct probe_results *probes)
{
    struct arena *arena = invocation->arena;
    struct text text = {.arena = arena};

    text_add(&text, messages_of_refusal(arena, inspection));
    if (!invocation->options[QUIET]) {
        text_add(&text, messages_of_findings(arena, inspection));
        text_add(&text, messages_about_policy(arena, &inspection->policy));
        text_addf(&text, "hpccheck: %s%s\n",
                  inspection_verdict(inspection) == ACTION_OFF ? "ok: " : "",
                  quote_visible(arena, inspection->step->node_name ? inspection->step->node_name
                                                                   : "this node"));
        add_details(&text, inspection);
        report_probes(&text, probes);
    }
    command_print(invocation, text_string(&text));
}

static void print_json(const struct invocation *invocation, const struct inspection *inspection,
                       const struct probe_results *probes)
{
    const struct json json = command_json(invocation);

    json_add_string(json, "verdict", prediction_verdict(inspection));
    prediction_add_findings(json, inspection);
    prediction_add_node(json, inspection->node, &inspection->step->memlock);

    const struct json lines = json_add_object(json, "probes");
    json_add_strings(lines, "verbs", probes->verbs);
    json_add_strings(lines, "psm2", probes->psm2);
    command_print_json(json);
}

static int run(const struct invocation *invocation)
{
    struct arena *arena = invocation->arena;
    struct settings *settings = installation_find(invocation).settings;
    const int status = archive_apply_sysroot(invocation, settings);
    struct probe_results probes = {0};

    if (status != EX_OK)
        return status;
    if (invocation->operands.count > 0)
        return command_fail(invocation, EX_USAGE, "node takes no %s",
                            invocation->operands.items[0]);
    if (invocation->options[PROBE] && invocation->sysroot)
        return command_fail(invocation, EX_USAGE, "a recorded machine cannot be probed");
    if (invocation->options[PROBE])
        probes = probe_run(arena, &(struct probe_request){env_view(environ), .endpoints = 1});

    /* A health check is about the node, whatever mode the site has reached. */
    settings->mode = MODE_ENFORCE;
    settings->rule_count = 0;
    settings->allow_override = false;
    struct step step =
        prediction_step(arena, settings, layout_even(arena, 2, 2), NULL, (struct strings){0});
    const struct inspection inspection = examine(arena, settings, &step);
    if (invocation->json)
        print_json(invocation, &inspection, &probes);
    else
        print_text(invocation, &inspection, &probes);
    return inspection.refused ? EX_CONFIG : EX_OK;
}

static const struct option long_options[] = {
    {"probe", no_argument, NULL, PROBE},
    {"quiet", no_argument, NULL, QUIET},
    {"sysroot", required_argument, NULL, OPTION_SYSROOT},
    {"config", required_argument, NULL, OPTION_CONFIG},
    {"json", no_argument, NULL, OPTION_JSON},
    {"help", no_argument, NULL, OPTION_HELP},
    {0},
};

const struct subcommand node_command = {
    "node",
    run,
    "[--probe] [--quiet] [--sysroot=DIR] [--config=FILE] [--json]",
    "show this node's adapters, limits and headroom",
    ":hq",
    long_options,
    "Shows this node's adapters, limits and headroom, and exits 78 if a multi-node RDMA step\n"
    "would be refused here. The limits are this process's own, so run it from slurmd\n"
    "(HealthCheckProgram) or in a step.\n\n"
    "  --probe         also open each adapter and register memory\n"
    "  -q, --quiet     print only what would be refused\n"
    "  --sysroot=DIR   a recorded machine, or its archive, in place of this one\n"
    "  --config=FILE   these settings in place of the installed ones\n"
    "  --json          print JSON\n",
};
