#include "scenario.h"

#include <stddef.h>

#include "base/env.h"
#include "base/number.h"
#include "command/command.h"
#include "node/isolated.h"
#include "node/node.h"
#include "program/launcher.h"
#include "program/libraries.h"
#include "program/mpi.h"
#include "program/parameters.h"
#include "program/program.h"
#include "program/runtime.h"
#include "program/transport.h"
#include "rules/run.h"
#include "slurm/step.h"

#define AT(member) offsetof(struct scenario, member), sizeof(((struct scenario *)0)->member)
#define MPI(member) AT(mpi.member)

enum {
    NONE = PMI_BIT(PMI_NONE),
    PMI2 = PMI_BIT(PMI_PMI2),
    PMIX = PMI_BIT(PMI_PMIX),
};

/* "word" gives the member the value here; "word=SIZE" gives it that one. */
static const struct {
    const char *word;
    size_t offset;
    size_t size;
    uint64_t value;
} numbers[] = {
    {"tasks", AT(step.tasks)},
    {"nodes", AT(step.nodes)},
    {"local", AT(step.local_tasks)},
    {"cpus", AT(step.cpus)},
    {"mem", AT(step.memory)},
    {"root", AT(step.uid), 0},
    {"asked", AT(step.origin), ORIGIN_FLAG},
    {"origin-unknown", AT(step.origin), ORIGIN_UNKNOWN},
    {"nested", AT(step.origin), ORIGIN_OUTER_STEP},
    {"interactive", AT(step.origin), ORIGIN_INTERACTIVE_STEP},
    {"batch", AT(step.is_batch), true},
    {"shell", AT(step.is_shell), true},
    {"running", AT(program.is_running), true},
    {"may-not-fix", AT(facts.may_fix_pmi_environment), false},
    {"prolog", AT(step.task_prolog), true},
    {"soft", AT(step.memlock.soft)},
    {"hard", AT(step.memlock.hard)},
    {"propagated", AT(step.memlock.propagated), true},
    {"explicit", AT(step.memlock.explicit), true},
    {"raisable", AT(step.memlock.raisable), true},
    {"limits-unknown", AT(step.memlock.known), false},
    {"min", AT(facts.memlock_min)},
    {"min-set", AT(facts.memlock_min_is_set), true},
    {"page", AT(node.page_size)},
    {"ram", AT(node.ram)},
    {"cores", AT(node.cores)},
    {"shm", AT(node.shm.size)},
    {"used", AT(node.shm.used)},
    {"adapters-unknown", AT(node.adapters_complete), false},
    {"interfaces-unknown", AT(node.interfaces_known), false},
    {"no-dat-conf", AT(node.dapl_configured), TRI_NO},
    {"dat-conf-unknown", AT(node.dapl_configured), TRI_UNKNOWN},
    {"types-unknown", AT(cluster.types_known), false},
    {"launcher", AT(command.is_launcher), true},
    {"hydra", AT(libraries.daemon_rejects_pmix), true},
    {"env-i", AT(command.env_cleared), true},
    {"parameters-unknown", AT(parameters.unsure), true},
    {"opens-psm2", AT(libraries.executable_opens_psm2), true},
    {"old-psm2", AT(libraries.psm2_multi_ep), TRI_NO},
    {"psm2-age-unknown", AT(libraries.psm2_multi_ep), TRI_UNKNOWN},
    {"ucx-without-verbs", AT(libraries.ucx_has_verbs), TRI_NO},
    {"ucx-modules-unknown", AT(libraries.ucx_has_verbs), TRI_UNKNOWN},
    {"own-verbs", AT(libraries.registers_memory), true},
    {"openmp", AT(libraries.openmp), true},
    {"nccl", AT(libraries.nccl), true},
    {"gtl", MPI(links_gpu_transport), true},
    {"mpi-spawner", AT(gasnet.spawners[SPAWNER_MPI]), true},
    {"pmi-spawner", AT(gasnet.spawners[SPAWNER_PMI]), true},
    {"ssh-spawner", AT(gasnet.spawners[SPAWNER_SSH]), true},
    {"conduit-variable", AT(gasnet.reads_conduit_variable), true},
    {"smp-spawner-default", AT(gasnet.smp_defaults_to_spawner), true},
    {"udp-command", AT(gasnet.udp_has_spawn_command), true},
    {"other-provider", AT(gasnet.lacks_psm2_provider), true},
    {"shares-mpi", AT(gasnet.shares_mpi), TRI_YES},
    {"static-mpi", AT(gasnet.shares_mpi), TRI_UNKNOWN},
    {"linked-only", MPI(initialised), false},
    {"client-unknown", MPI(client.fits), 0},
    {"pmi2-unsure", MPI(client.unsure), PMI2},
    {"ucx", MPI(links_ucx), true},
    {"ofi", MPI(links_ofi), true},
    {"psm2", MPI(links_psm2), true},
    {"verbs", MPI(links_verbs), true},
    {"old", MPI(dropped_legacy_fabrics), TRI_NO},
    {"age-unknown", MPI(dropped_legacy_fabrics), TRI_UNKNOWN},
    {"names-pmi1", MPI(pmi_loader.named), LIBRARY_SLURM_PMI1},
    {"names-pmi2", MPI(pmi_loader.named), LIBRARY_PMI2},
    {"names-pmix", MPI(pmi_loader.named), LIBRARY_PMIX},
    {"names-missing", MPI(pmi_loader.named), LIBRARY_MISSING},
    {"names-unknown", MPI(pmi_loader.named), LIBRARY_UNKNOWN},
    {"unsearched", MPI(pmi_loader.searched), false},
    {"plain-libpmix", MPI(pmi_loader.finds_plain_libpmix), true},
    {"loads-pmix", MPI(pmi_loader.can_load_pmix), true},
};

static const struct {
    const char *word;
    size_t offset;
    size_t size;
    const char *value;
} texts[] = {
    {"map", AT(step.process_map)},
    {"farm-sign", AT(facts.farm_sign), "the ranks of ./app get different arguments"},
    {"names-step-id", AT(facts.step_id_user), "the command line"},
    {"names-node-id", AT(facts.node_id_user), "the command line"},
    {"default", AT(cluster.mpi_default)},
    {"unknown", AT(program.unknown), "it is a script"},
    {"gasnet", AT(gasnet.conduit)},
    {"gasnet-doubt", AT(gasnet.doubt), "GASNet is in doubt"},
    {"psm2-user", AT(libraries.psm2_user), "libown.so"},
    {"doubt", MPI(doubt), "only a library calls it"},
    {"faulty-pmix", MPI(faulty_pmix_client), "/libpmix.so.2"},
    {"has-pmi1", MPI(pmi_loader.on_node[LIBRARY_SLURM_PMI1]), "/pmi1.so"},
    {"has-pmi2", MPI(pmi_loader.on_node[LIBRARY_PMI2]), "/pmi2.so"},
    {"has-pmix", MPI(pmi_loader.on_node[LIBRARY_PMIX]), "/pmix.so"},
};

static const struct {
    const char *word;
    const struct runtime *runtime;
    /* fits, unsure, aborts, singletons, server_variables */
    struct pmi_client client;
} mpis[] = {
    {"mpich", &mpich_runtime, {PMI2, 0, 0, NONE | PMIX}},
    {"mpich5", &mpich_runtime, {PMI2, 0, PMIX, NONE, "PMIX_"}},
    {"mpich-pmix", &mpich_runtime, {PMIX}},
    {"mpich-slurm", &mpich_runtime, {PMI_EVERY}},
    {"ompi4", &openmpi_runtime, {PMIX, 0, NONE | PMI2, 0, "SLURM_STEP_ID"}},
    {"ompi5", &openmpi_runtime, {PMIX, 0, 0, NONE | PMI2}},
    {"mvapich2", &mvapich2_runtime, {PMI2}},
    {"mvapich", &mvapich_runtime, {PMI2, 0, 0, NONE | PMIX}},
    {"intel", &intel_runtime},
    {"cray", &cray_runtime},
};

static const struct {
    const char *word;
    enum adapter_kind kind;
    bool active;
    bool infiniband;
} adapters[] = {
    {"mlx5", ADAPTER_MLX5, true, true},   {"mlx4", ADAPTER_MLX4, true, true},
    {"mthca", ADAPTER_MTHCA, true, true}, {"hfi1", ADAPTER_HFI1, true, true},
    {"roce", ADAPTER_MLX5, true, false},  {"efa", ADAPTER_UNEXAMINED, true, false},
    {"down", ADAPTER_MLX5, false, false},
};

static uint64_t size_of(const char *text)
{
    uint64_t size = 0;

    ck_assert_msg(size_parse(text, &size), "%s is no size", text);
    return size;
}

static bool set_member(struct scenario *scenario, const char *word, const char *value)
{
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        if (!text_is(word, numbers[i].word))
            continue;
        void *member = (char *)scenario + numbers[i].offset;
        const uint64_t number = value ? size_of(value) : numbers[i].value;
        if (numbers[i].size == sizeof(bool))
            *(bool *)member = number;
        else if (numbers[i].size == sizeof(uint32_t))
            *(uint32_t *)member = (uint32_t)number;
        else
            *(uint64_t *)member = number;
        return true;
    }
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        if (text_is(word, texts[i].word))
            return memcpy((char *)scenario + texts[i].offset, value ? &value : &texts[i].value,
                          texts[i].size);
    return false;
}

/* The value lists Open MPI's components. */
static bool set_runtime(struct mpi *mpi, const char *word, const char *value)
{
    for (size_t i = 0; i < COUNT_OF(mpis); i++) {
        if (!text_is(word, mpis[i].word))
            continue;
        mpi->runtime = mpis[i].runtime;
        mpi->name = word;
        mpi->path = "/libmpi.so";
        mpi->initialised = true;
        mpi->client = mpis[i].client;
        mpi->client.description = "speaks its own way";
        mpi->features = strings_split(test_arena, value, ",");
        mpi->psm2_key_variable =
            text_is(word, "ompi5") ? "OMPI_MCA_orte_precondition_transports" : NULL;
        mpi->client.version_matters_alone = text_is(word, "mpich5");
        return true;
    }
    return false;
}

/* The value is hfi1's contexts and how many are free, or the size of another adapter's MTT. */
static bool add_adapter(struct node *node, const char *word, const char *value)
{
    const struct strings parts = strings_split(test_arena, value ? value : "0", ",");

    for (size_t i = 0; i < COUNT_OF(adapters); i++) {
        if (!text_is(word, adapters[i].word))
            continue;
        const uint32_t unit = (uint32_t)node->adapter_count++;
        const bool active = adapters[i].active;
        struct port *port = arena_alloc(test_arena, sizeof *port);
        *port = (struct port){"1", active ? "ACTIVE" : "DOWN", NULL, active};
        node->adapters = arena_grow(test_arena, node->adapters, unit, sizeof *node->adapters);

        struct adapter *adapter = &node->adapters[unit];
        *adapter = (struct adapter){
            .name = text_format(test_arena, "%s_%" PRIu32, word, unit),
            .kind = adapters[i].kind,
            .ports = port,
            .port_count = 1,
            .active = active,
            .infiniband = adapters[i].infiniband,
            .unit = unit,
            .has_lid = adapters[i].kind == ADAPTER_HFI1,
        };
        const uint64_t amount = size_of(parts.items[0]);
        if (adapter->has_lid) {
            adapter->contexts = (uint32_t)amount;
            adapter->free_contexts = (uint32_t)size_of(parts.items[parts.count - 1]);
        } else {
            adapter->mtt = (struct mtt){amount, amount / 8 / node->page_size, 3,
                                        text_is(word, "mthca") ? "ib_mthca" : "mlx4_core"};
        }
        return true;
    }
    return false;
}

/* In a new array, since copies of the scenario share the old one. */
static void forget_capacity(struct node *node)
{
    const struct adapter *old = node->adapters;
    node->adapters = NULL;
    for (size_t i = 0; i < node->adapter_count; i++) {
        node->adapters = arena_grow(test_arena, node->adapters, i, sizeof *old);
        node->adapters[i] = old[i];
        struct adapter *adapter = &node->adapters[i];
        adapter->mtt.bytes = adapter->contexts = adapter->free_contexts = 0;
    }
}

static void apply(struct scenario *scenario, const char *word, const char *value)
{
    struct step *step = &scenario->step;

    if (word[0] >= 'A' && word[0] <= 'Z') {
        scenario->command.env = env_with(test_arena, scenario->command.env, word, value);
    } else if (text_among(word, "none pmi2 pmix pmix_v4 cray_shasta")) {
        step_set_mpi(step, word);
    } else if (text_is(word, "layout")) {
        step->layout = layout_parse(test_arena, value);
        step->nodes = step->layout.nodes;
        step->tasks = step->layout.tasks;
        step->local_tasks = layout_most(&step->layout);
    } else if (text_is(word, "layout-unknown")) {
        step->layout = (struct layout){0};
    } else if (text_is(word, "capacity-unknown")) {
        forget_capacity(&scenario->node);
    } else if (text_is(word, "types")) {
        scenario->cluster.types = strings_split(test_arena, value, ",");
    } else if (text_is(word, "overrides")) {
        scenario->command.overridden = strings_split(test_arena, value, ",");
    } else if (text_is(word, "reads-version")) {
        /* Only MPICH's built-in client does. */
        if (scenario->mpi.client.singletons && scenario->mpi.client.fits == PMI2)
            scenario->mpi.client.version_variables =
                words_of("MPIR_CVAR_PMI_VERSION MPICH_PMI_VERSION");
    } else if (text_is(word, "reads-mvp")) {
        scenario->mpi.features = words_of("MVP_ENABLE_AFFINITY");
    } else if (text_is(word, "version")) {
        const struct runtime *runtime = scenario->mpi.runtime;
        scenario->mpi.name = text_format(test_arena, "%s %s", runtime ? runtime->name : "", value);
    } else if (text_is(word, "launcher-cpus")) {
        struct launcher *launcher = arena_alloc(test_arena, sizeof *launcher);
        *launcher = (struct launcher){&mpich_runtime, "/bin/hydra_pmi_proxy", .ranks = 4,
                                      .local_ranks = 4, .cpus = (uint32_t)size_of(value)};
        scenario->facts.launcher = launcher;
    } else if (text_is(word, "daemon-step")) {
        step->argv = words_of("/bin/hydra_pmi_proxy");
    } else if (text_is(word, "docker0")) {
        static struct isolated_interface bridge = {"docker0", "172.17.0.1", "is a bridge"};
        static const struct isolated_interfaces isolated = {&bridge, 1};
        scenario->node.isolated = &isolated;
    } else if (text_is(word, "serial-peer")) {
        static struct command monitor = {.name = "./monitor"};
        static const struct program peer = {.command = &monitor};
        scenario->facts.serial_peer = &peer;
    } else {
        ck_assert_msg(set_member(scenario, word, value) ||
                          set_runtime(&scenario->mpi, word, value) ||
                          add_adapter(&scenario->node, word, value),
                      "no scenario word %s", word);
    }
}

void scenario_add(struct scenario *scenario, const char *words)
{
    const struct strings list = words_of(words);

    for (size_t i = 0; i < list.count; i++) {
        const char *word = list.items[i];
        const size_t length = strcspn(word, "=");
        apply(scenario, text_slice(test_arena, word, length),
              word[length] ? word + length + 1 : NULL);
    }
}

struct scenario *scenario_new(const char *words)
{
    struct scenario *scenario = arena_alloc(test_arena, sizeof *scenario);
    const struct strings argv = words_of("./app");

    *scenario = (struct scenario){
        .step = {.job = 7,
                 .id = 1,
                 .uid = 1000,
                 .user = "ada",
                 .account = "physics",
                 .partition = "batch",
                 .node_name = "n1",
                 .leads = true,
                 .origin = ORIGIN_NOT_CHOSEN,
                 .argv = argv,
                 .line = srunline_of(test_arena, words_of("srun -N2 ./app")),
                 .memlock = {true, UNLIMITED, UNLIMITED}},
        .node = {.page_size = 4 * KIB,
                 .adapters_complete = true,
                 .interfaces_known = true,
                 .interfaces = words_of("lo eth0"),
                 .dapl_configured = TRI_YES},
        .program = {NULL, &scenario->command, &scenario->mpi, &scenario->libraries,
                    &scenario->parameters, program_new(test_arena)->files},
        .command = {.name = "./app", .path = "./app", .argv = argv},
        .mpi = {.dropped_legacy_fabrics = TRI_YES,
                .pmi_loader = {.named = LIBRARY_UNSET, .searched = true}},
        .gasnet = {.shares_mpi = TRI_NO,
                   .client = {.fits = PMI2,
                              .aborts = NONE | PMIX,
                              .description = "speaks only PMI-2"}},
        .libraries = {.psm2_multi_ep = TRI_YES, .ucx_has_verbs = TRI_YES},
        .cluster = {.configured = true, .mpi_default = "pmix", .types_known = true},
        .facts = {&scenario->step, &scenario->node, &scenario->program,
                  .may_fix_pmi_environment = true, .cluster = &scenario->cluster,
                  .memlock_min = 64 * MIB},
    };
    scenario->program.gasnet = &scenario->gasnet;
    scenario->program.torch = &scenario->torch;
    scenario_add(scenario, "pmix layout=2,2 types=none,pmi2,pmix");
    scenario_add(scenario, words);
    return scenario;
}

const struct facts *scenario_facts(struct scenario *scenario)
{
    scenario->step.memlock.soft =
        number_min(scenario->step.memlock.soft, scenario->step.memlock.hard);
    scenario->step.env = scenario->parameters.entries = scenario->command.env;
    scenario->mpi.pmi_loader.fails_on_uneven_layout =
        scenario->mpi.dropped_legacy_fabrics == TRI_YES;
    scenario->facts.local_tasks = scenario->step.local_tasks;
    scenario->facts.transport = transport_choose(test_arena, &scenario->program, &scenario->node);
    return &scenario->facts;
}

struct findings scenario_check(struct scenario *scenario)
{
    struct findings findings = {.arena = test_arena};

    checks_run(scenario_facts(scenario), &findings);
    return findings;
}

struct findings scenario_check_death(struct scenario *scenario, const struct dead_task *task,
                                     const struct survivors *survivors)
{
    scenario->facts.moment = MOMENT_AFTER_DEATH;
    scenario->facts.dead_task = task;
    scenario->facts.survivors = survivors;
    return scenario_check(scenario);
}
