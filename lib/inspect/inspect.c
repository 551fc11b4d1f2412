#include "inspect/inspect.h"

#include "base/env.h"
#include "base/file.h"
#include "command/command.h"
#include "command/modules.h"
#include "command/outline.h"
#include "inspect/farm_signs.h"
#include "inspect/script_signs.h"
#include "inspect/site_doubts.h"
#include "node/isolated.h"
#include "node/node.h"
#include "program/identify.h"
#include "program/pmi.h"
#include "program/program.h"
#include "program/session.h"
#include "program/transport.h"
#include "rules/run.h"
#include "slurm/cluster.h"
#include "slurm/step.h"

struct inspector {
    struct arena *arena;
    const struct request *request;
    struct inspection *inspection;
    const struct cluster *cluster;
    const char *farm_sign;
    const struct survivors *survivors;
    /* For the program that is being checked. */
    const char *step_id_user;
    const char *node_id_user;
    const struct program *other_mpi;
    const struct session_directory *session;
    const char *module;
    const char *built_for;
    struct outline script;
    bool runs_mpi_twice;
    /* The WANT_* facts that have been read. */
    unsigned met;
};

static struct strings program_names(struct arena *arena, const struct inspection *inspection)
{
    const struct settings *settings = inspection->policy.settings;
    struct strings names =
        strings_of(arena, inspection->step->argv.items, inspection->step->argv.count > 0);

    for (size_t i = 0; i < inspection->program_count && settings->rule_count > 0; i++) {
        const struct program *program = inspection->programs[i].program;
        strings_add(arena, &names, program_name(program));
        for (size_t j = 0; j < program->command->scripts.count; j++) {
            strings_add(arena, &names, program->command->scripts.items[j]);
            strings_add(arena, &names, path_real(arena, program->command->scripts.items[j]));
        }
        if (program->command->path) {
            strings_add(arena, &names, program->command->path);
            strings_add(arena, &names, path_real(arena, program->command->path));
        }
    }
    return names;
}

/* For a serial program, the checks ask at most whether any port is active. */
static void read_node(struct arena *arena, struct inspection *inspection)
{
    const struct memlock *memlock = &inspection->step->memlock;
    const bool limit_is_low =
        memlock->soft < memlock->hard ||
        (memlock->raisable && memlock->hard < inspection->policy.settings->memlock_min);
    bool everything = inspection->policy.job_options.report;

    for (size_t i = 0; i < inspection->program_count; i++)
        everything |= program_is_parallel(inspection->programs[i].program);
    if (everything || limit_is_low)
        node_read_adapters(arena, inspection->node, !everything);
    if (everything)
        node_read_shm(inspection->node);
}

static void meet_wants(struct inspector *inspector, const struct findings *findings,
                       struct program *program)
{
    const unsigned wants = findings->wants & ~inspector->met;
    struct arena *arena = inspector->arena;
    struct node *node = inspector->inspection->node;
    const struct step *step = inspector->inspection->step;

    if ((wants & (WANT_CLUSTER | WANT_PMI_LIBRARIES)) && !inspector->cluster) {
        const struct request *request = inspector->request;
        const char *found = request->plugin_directory;
        inspector->cluster =
            cluster_read(arena, request->slurm_conf, found ? found : SLURM_PLUGIN_DIRECTORY);
    }
    if (wants & WANT_PMI_LIBRARIES)
        pmi_find_libraries(arena, program, cluster_library_directories(arena, inspector->cluster));
    if (wants & WANT_TOPOLOGY)
        node_read_topology(arena, node);
    else if ((wants & WANT_RAM) && node->ram == 0)
        node_read_ram(arena, node);
    if (wants & WANT_NETWORK)
        node_read_network(arena, node);
    if (wants & WANT_ISOLATED_INTERFACES)
        node_read_isolated(arena, node);
    if (wants & WANT_PROCESSOR) {
        node->processor = processor_read(arena, node);
        inspector->built_for = program_built_for(arena, program);
    }
    if (wants & WANT_SURVIVORS) {
        struct survivors *survivors = arena_alloc(arena, sizeof *survivors);
        *survivors = inspector->request->find_survivors(arena, inspector->request->context);
        inspector->survivors = survivors;
    }
    if (wants & WANT_FARM_SIGN)
        inspector->farm_sign = farm_sign_find(arena, step, inspector->inspection->multi_prog);
    if (wants & WANT_OTHER_MPI)
        inspector->other_mpi =
            other_mpi_find(arena, step, inspector->inspection->multi_prog, program);
    if (wants & WANT_STEP_ID_USER)
        inspector->step_id_user = variable_user_find(arena, step, program, "SLURM_STEP_ID");
    if (wants & WANT_NODE_ID_USER)
        inspector->node_id_user = node_id_user_find(arena, step);
    if ((wants & WANT_SESSION) && !node->recorded)
        inspector->session = session_directory_find(arena, program->command);
    if (wants & WANT_MODULE)
        inspector->module =
            module_with_library(arena, program_env(program), findings->missing_library);
    if (wants & WANT_SCRIPT) {
        inspector->script = outline_of(arena, step->argv);
        inspector->runs_mpi_twice =
            !step->is_batch && script_runs_mpi_twice(arena, step->argv, step->env);
    }
    inspector->met |= wants;
}

static const struct program *find_serial_peer(const struct inspection *inspection)
{
    for (size_t i = 0; i < inspection->program_count; i++) {
        const struct program *program = inspection->programs[i].program;
        if (program_is_serial(program))
            return program;
    }
    return NULL;
}

static struct findings check_program(struct inspector *inspector, const struct step_program *entry)
{
    struct inspection *inspection = inspector->inspection;
    struct facts facts = {
        .step = inspection->step,
        .node = inspection->node,
        .program = entry->program,
        .transport = transport_choose(inspector->arena, entry->program, inspection->node),
        .launcher = inspector->request->launcher,
        .rendezvous = inspector->request->rendezvous,
        .local_tasks = entry->local_tasks,
        .serial_peer = inspection->program_count > 1 ? find_serial_peer(inspection) : NULL,
        .may_fix_pmi_environment = !entry->program->is_running && !inspection->step->task_prolog &&
                                   policy_fixes(&inspection->policy, CHECK_PMI_ENVIRONMENT),
        .memlock_min = inspection->policy.settings->memlock_min,
        .memlock_min_is_set = inspection->policy.settings->memlock_min_is_set,
        .trusted_plugins = inspection->policy.settings->trusted_plugins,
        .moment = inspector->request->moment,
        .dead_task = inspector->request->dead_task,
        .srun = inspector->request->srun,
        .printed = inspector->request->printed,
        .lasting = inspector->request->lasting,
        .script = &inspector->script,
    };

    inspector->met &= ~(unsigned)(WANT_PMI_LIBRARIES | WANT_STEP_ID_USER | WANT_SESSION |
                                  WANT_OTHER_MPI | WANT_MODULE);
    inspector->module = NULL;
    inspector->other_mpi = NULL;
    inspector->session = NULL;
    inspector->step_id_user = NULL;
    for (;;) {
        struct findings findings = {.arena = inspector->arena};
        facts.cluster = inspector->cluster;
        facts.farm_sign = inspector->farm_sign;
        facts.step_id_user = inspector->step_id_user;
        facts.node_id_user = inspector->node_id_user;
        facts.other_mpi = inspector->other_mpi;
        facts.survivors = inspector->survivors;
        facts.built_for = inspector->built_for;
        facts.runs_mpi_twice = inspector->runs_mpi_twice;
        facts.module = inspector->module;
        facts.session = inspector->session;
        checks_run(&facts, &findings);
        site_doubts_add(&facts, &findings);
        if (findings.wants & ~inspector->met) {
            meet_wants(inspector, &findings, entry->program);
            continue;
        }
        for (size_t i = 0; i < findings.count; i++)
            policy_decide(inspector->arena, &inspection->policy, &facts, findings.items[i]);
        return findings;
    }
}

static void keep_findings(struct inspector *inspector, size_t index)
{
    struct inspection *inspection = inspector->inspection;
    const struct step_program *entry = &inspection->programs[index];
    const struct findings found = check_program(inspector, entry);
    struct findings *kept = &inspection->findings;

    for (size_t i = 0; i < found.count; i++) {
        struct finding *finding = found.items[i];
        if (policy_drops(&inspection->policy, finding->id))
            continue;
        finding->program = index;
        /* A program that runs elsewhere is for its own nodes to refuse. */
        if (entry->local_tasks == 0 &&
            (finding->scope == SCOPE_NODE || finding->action == ACTION_REFUSE))
            continue;
        inspection->refused |= finding->action == ACTION_REFUSE;
        kept->items =
            arena_grow(inspector->arena, kept->items, kept->count, sizeof(struct finding *));
        kept->items[kept->count++] = finding;
    }
}

struct inspection *inspect(struct arena *arena, const struct request *request)
{
    struct inspection *inspection = arena_alloc(arena, sizeof *inspection);
    struct inspector inspector = {arena, request, inspection};
    const struct step *step = request->step;

    inspection->step = step;
    inspection->findings.arena = arena;
    inspection->node = node_new(arena, request->settings->sysroot);
    inspection->policy =
        policy_for(arena, request->settings, request->job_options, step, (struct strings){0});
    if (request->moment == MOMENT_BEFORE_LAUNCH)
        inspect_programs(arena, inspection);
    else
        inspect_running_program(arena, inspection, request->program);
    inspection->policy = policy_for(arena, request->settings, request->job_options, step,
                                    program_names(arena, inspection));
    /* The launch knew the programs, for which the site may have rules. */
    if (request->launch_mode)
        inspection->policy.mode = *request->launch_mode;
    if (!policy_needs_inspection(&inspection->policy))
        return inspection;

    if (request->moment <= MOMENT_WHILE_RUNNING)
        read_node(arena, inspection);
    for (size_t i = 0; i < inspection->program_count; i++)
        keep_findings(&inspector, i);
    for (size_t i = 0; i < inspection->findings.count && inspection->refused; i++)
        if (inspection->findings.items[i]->action == ACTION_FIX)
            inspection->findings.items[i]->action = ACTION_OFF;
    return inspection;
}

enum action inspection_verdict(const struct inspection *inspection)
{
    enum action verdict = ACTION_OFF;

    for (size_t i = 0; i < inspection->findings.count; i++)
        if (inspection->findings.items[i]->action > verdict)
            verdict = inspection->findings.items[i]->action;
    return verdict;
}

struct strings inspection_fixed_env(struct arena *arena, const struct inspection *inspection,
                                    size_t program, struct strings env)
{
    for (size_t i = 0; i < inspection->findings.count; i++) {
        const struct finding *finding = inspection->findings.items[i];
        for (size_t j = 0; j < finding->edit_count; j++)
            if (finding->action == ACTION_FIX && finding->program == program)
                env = env_with(arena, env, finding->edits[j].name, finding->edits[j].value);
    }
    return env;
}
