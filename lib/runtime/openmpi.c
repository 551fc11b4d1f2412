/* Open MPI: its MCA parameters, its components, and the PMI and transports that they give it. */
#include "runtime/openmpi.h"

#include <string.h>

#include "base/assignments.h"
#include "base/env.h"
#include "base/file.h"
#include "node/node.h"
#include "runtime/components.h"
#include "runtime/files.h"
#include "runtime/libfabric.h"
#include "runtime/mpi.h"
#include "runtime/mpi_library.h"
#include "runtime/openmpi_session.h"
#include "runtime/parameters.h"
#include "runtime/pmix_store.h"
#include "runtime/program.h"
#include "runtime/runtime.h"
#include "runtime/transport.h"
#include "runtime/transport_choice.h"
#include "runtime/ucx.h"

#define MCA_PREFIX "OMPI_MCA_"

enum {
    HOLDS_PMIX,
    HOLDS_SLURM_PMI1,
    HOLDS_SLURM_PMI2,
};

/* A static program has these if the PMIx library, or one of Slurm's clients, is linked in. */
static const char *const marks[] = {
    [HOLDS_PMIX] = "PMIX_SERVER_URI",
    [HOLDS_SLURM_PMI1] = "pmix_s1.c",
    [HOLDS_SLURM_PMI2] = "pmix_s2.c",
    NULL,
};

/* Beside the library: as installed from source, and as Debian lays it out. */
static const char *const component_directories[] = {"openmpi", "openmpi/lib/openmpi3", "openmpi3"};

/* The components that matter to us, for builds that link them in. */
static const char *const linked_components[] = {
    "pmix_s1",    "pmix_s2",     "pmix_cray",   "pmix_ext1x",  "pmix_ext2x", "pmix_ext3x",
    "pmix_ext4x", "pmix_pmix2x", "pmix_pmix3x", "pmix_pmix4x", "pml_ucx",    "pml_cm",
    "pml_ob1",    "mtl_psm2",    "mtl_ofi",     "btl_tcp",     "btl_openib", "btl_uct",
    "btl_ofi",    "btl_usnic",   "mtl_psm",
};

static bool openmpi_owns(const struct object *object)
{
    return object_exports(object, "ompi_mpi_comm_world") ||
           object_exports(object, "opal_init_util");
}

/* A line is "NAME = VALUE", or holds any number of mpirun's "--mca NAME VALUE". */
static void add_openmpi_file(struct arena *arena, struct program *program, const char *directory,
                             const char *name)
{
    const struct strings lines =
        assignment_lines(arena, parameters_read_file(arena, directory, name));
    struct strings settings = {0};

    for (size_t i = 0; i < lines.count; i++) {
        const char *line = lines.items[i];
        const struct strings words = strings_split(arena, line[0] == '-' ? line : NULL, " \t");
        for (size_t j = 0; j + 2 < words.count; j++)
            if (text_among(words.items[j], "-mca --mca"))
                strings_add(arena, &settings,
                            text_format(arena, MCA_PREFIX "%s=%s", words.items[j + 1],
                                        assignment_unquote(arena, words.items[j + 2])));
        if (line[0] != '-' && strchr(line, '='))
            strings_add(arena, &settings, assignment_parse(arena, MCA_PREFIX, line, "="));
        /* Settings may stand inside a block comment, which we do not follow. */
        program->parameters->unsure |= text_starts(line, "/*");
    }
    parameters_add_last_first(arena, program->parameters, settings);
}

static const char *system_directory(struct arena *arena, const struct program *program,
                                    const struct object *portability_layer, const char *prefix)
{
    const char *moved = program_variable(program, "OPAL_SYSCONFDIR");

    if (moved)
        return moved;
    if (program_variable(program, "OPAL_PREFIX"))
        prefix = program_variable(program, "OPAL_PREFIX");

    const char *in_prefix = path_from(arena, prefix, "etc");
    if (!portability_layer ||
        file_exists(path_in_root(arena, path_from(arena, in_prefix, "openmpi-mca-params.conf"))))
        return in_prefix;
    /* A distribution has moved the directory out of the prefix. */
    return mark_word(arena,
                     mark_find_in(object_section(portability_layer, ".rodata"), "/etc/openmpi"), 0);
}

/* A name may start with its project's, as in OMPI_MCA_ompi_pml, and that spelling wins. */
static void add_openmpi_variables(struct arena *arena, struct program *program)
{
    parameters_add_variables(arena, program->parameters, program_env(program), MCA_PREFIX "ompi_");
    parameters_add_variables(arena, program->parameters, program_env(program), MCA_PREFIX "opal_");
    parameters_add_variables(arena, program->parameters, program_env(program), MCA_PREFIX);
}

bool openmpi_is_at_least(struct arena *arena, const struct program *program, const char *release)
{
    const char *name = text_format(arena, "%s %s", openmpi_runtime.name, release);

    return strverscmp(program->mpi->name, name) >= 0;
}

struct parameter openmpi_parameter(struct arena *arena, const struct program *program,
                                   const char *name)
{
    const char *project = text_starts(name, "btl") ? "opal" : "ompi";
    const char *usual = text_format(arena, MCA_PREFIX "%s", name);
    const char *full = text_format(arena, MCA_PREFIX "%s_%s", project, name);

    for (size_t i = 0; i < program->parameters->entries.count; i++) {
        const struct strings entry = {&program->parameters->entries.items[i], 1};
        if (env_get(entry, full))
            return (struct parameter){full, env_value(entry, full)};
        if (env_get(entry, usual))
            return (struct parameter){usual, env_value(entry, usual)};
    }
    return (struct parameter){usual, NULL};
}

/* `portability_layer` is libopen-pal, or NULL. */
static void read_parameters(struct arena *arena, struct program *program,
                            const struct object *portability_layer, const char *prefix)
{
    const char *system = system_directory(arena, program, portability_layer, prefix);
    const char *listed = program_variable(program, MCA_PREFIX "mca_base_param_files");

    if (!listed)
        listed = program_variable(program, MCA_PREFIX "mca_param_files");
    if (text_is(listed, "none")) {
        add_openmpi_variables(arena, program);
        return;
    }
    add_openmpi_file(arena, program, system, "openmpi-mca-params-override.conf");
    add_openmpi_variables(arena, program);

    const struct strings files = strings_split(arena, listed, ",:");
    for (size_t i = 0; i < files.count; i++)
        add_openmpi_file(arena, program, ".", files.items[i]);
    if (!listed) {
        add_openmpi_file(arena, program, program_variable(program, "HOME"),
                         ".openmpi/mca-params.conf");
        add_openmpi_file(arena, program, system, "openmpi-mca-params.conf");
    }
    program->parameters->unsure |=
        env_value(program->parameters->entries, MCA_PREFIX "mca_base_envar_file_prefix") ||
        env_value(program->parameters->entries, MCA_PREFIX "mca_base_param_file_prefix");
}

static bool links_component(struct closure closure, const struct program *program,
                            const struct object *portability_layer, const char *symbol)
{
    if (program->files->mpi == closure.objects[0])
        return object_holds(program->files->mpi, symbol);
    return object_exports(program->files->mpi, symbol) ||
           (portability_layer && object_exports(portability_layer, symbol)) ||
           (!portability_layer && closure_exporter(closure, symbol));
}

static void add_component_files(struct arena *arena, const char *beside, struct strings *components)
{
    struct strings files = {0};
    const size_t before = components->count;

    for (size_t i = 0; i < COUNT_OF(component_directories) && components->count == before; i++) {
        file_list(arena, path_from(arena, beside, component_directories[i]), &files);
        for (size_t j = 0; j < files.count; j++) {
            const char *file = files.items[j];
            if (text_starts(file, "mca_") && text_ends(file, ".so"))
                strings_add(
                    arena, components,
                    text_slice(arena, file + strlen("mca_"), strlen(file) - strlen("mca_.so")));
        }
    }
}

static struct strings find_components(struct arena *arena, struct closure closure,
                                      const struct program *program,
                                      const struct object *portability_layer, const char *beside)
{
    struct strings components = {0};

    if (program->files->mpi != closure.objects[0])
        add_component_files(arena, beside, &components);
    for (size_t i = 0; i < COUNT_OF(linked_components); i++)
        if (links_component(closure, program, portability_layer,
                            text_format(arena, "mca_%s_component", linked_components[i])))
            strings_add(arena, &components, linked_components[i]);
    return components;
}

/* Up to version 4, components speak to the launcher. Without one that fits, even one task dies. */
static struct pmi_client client_from_components(struct strings components)
{
    unsigned fits = 0;

    if (strings_has(components, "pmix_cray"))
        return (struct pmi_client){0};
    for (size_t i = 0; i < components.count; i++)
        if (text_starts(components.items[i], "pmix_ext") ||
            text_starts(components.items[i], "pmix_pmix"))
            fits = PMI_BIT(PMI_PMIX);
    if (strings_has(components, "pmix_s1"))
        return (struct pmi_client){.fits = PMI_EVERY, .description = "speaks Slurm's PMI-1"};
    /* With s2 the outcome of other types is unmeasured, so it is not called certain. */
    if (strings_has(components, "pmix_s2"))
        return (struct pmi_client){
            .fits = fits | PMI_BIT(PMI_PMI2),
            .description = fits ? "speaks only PMI-2 or PMIx" : "speaks only PMI-2",
        };
    return (struct pmi_client){
        .fits = fits,
        .aborts = fits ? PMI_EVERY & ~fits : 0,
        /* It takes this variable to mean that srun offers it a PMI server. */
        .server_variables = "SLURM_STEP_ID",
        .description = "speaks only PMIx",
    };
}

/* The user has chosen components, or where they come from, by hand. */
static bool launch_is_rewired(const struct program *program)
{
    return env_value(program->parameters->entries, "OMPI_MCA_mca_base_component_path") ||
           env_value(program->parameters->entries, "OMPI_MCA_mca_component_path") ||
           text_is(env_get(program->parameters->entries, "OMPI_MCA_ess"), "singleton") ||
           text_is(env_get(program->parameters->entries, "OMPI_MCA_pmix"), "isolated") ||
           env_get(program_env(program), "FLUX_JOB_ID");
}

static void describe_client(struct program *program, bool is_static)
{
    struct mpi *mpi = program->mpi;
    const struct marks *found = &program->files->mpi_marks;
    const bool calls_pmix = object_import(program->files->mpi, "PMIx_Init") ||
                            (is_static && marks_have(found, marks[HOLDS_PMIX]));

    mpi->client = client_from_components(mpi->features);
    if (!calls_pmix || (is_static && mpi->client.fits)) {
        if (launch_is_rewired(program))
            mpi->client = (struct pmi_client){0};
        return;
    }
    if (is_static &&
        (marks_have(found, marks[HOLDS_SLURM_PMI1]) || marks_have(found, marks[HOLDS_SLURM_PMI2])))
        return;

    /* Version 5 calls PMIx itself. In a stripped static program, a component of version 4 might. */
    const bool from_version_5 = !is_static || !object_is_stripped(program->files->mpi);
    mpi->psm2_key_variable = from_version_5 ? MCA_PREFIX "orte_precondition_transports" : NULL;
    mpi->client = (struct pmi_client){
        .fits = PMI_BIT(PMI_PMIX),
        .singletons = from_version_5 ? PMI_BIT(PMI_NONE) | PMI_BIT(PMI_PMI2) : 0,
        .description = "speaks only PMIx",
    };
}

/* Unless told otherwise, MPI_Init brings every rank's data to each node's store. */
static bool collects_data(const struct program *program)
{
    return !text_among_folded(
        env_value(program->parameters->entries, MCA_PREFIX "pmix_base_collect_data"),
        "0 f false n no disabled");
}

static void describe(struct arena *arena, struct program *program)
{
    struct mpi *mpi = program->mpi;
    const struct closure closure = program->files->closure;
    const struct object *portability_layer = closure_exporter(closure, "opal_init_util");
    const char *beside = path_directory(arena, path_real(arena, mpi->path));

    mpi_library_add_version(arena, program, "ompi_version_string");
    /* They lie in the home directory too, which only MPI_Init would touch. */
    if (mpi->initialised)
        read_parameters(arena, program, portability_layer, path_directory(arena, beside));
    mpi->features = find_components(arena, closure, program, portability_layer, beside);
    mpi->may_load_ucx = strings_has(mpi->features, "pml_ucx");
    mpi->may_load_ofi = strings_has(mpi->features, "mtl_ofi");
    component_find_unbuilt(arena, program);
    describe_client(program, program->files->mpi == files_executable(program->files));
    if (mpi->initialised && collects_data(program))
        mpi->faulty_pmix_client = pmix_store_faulty_client(arena, program);
}

/* Whether the build has the component, and its parameters let it be used. */
static bool allows_component(struct arena *arena, const struct program *program,
                             const char *framework, const char *component)
{
    return strings_has(program->mpi->features, text_format(arena, "%s_%s", framework, component)) &&
           list_allows(arena, openmpi_parameter(arena, program, framework).value, component);
}

static void choose_openmpi_btl(struct transport_choice *choice, enum reliance bound)
{
    struct arena *arena = choice->arena;
    const struct parameter btl = openmpi_parameter(arena, choice->program, "btl");
    const bool has_tcp = list_allows(arena, btl.value, "tcp");
    enum reliance use = USE_MAYBE;

    if (!allows_component(arena, choice->program, "btl", "openib"))
        return;
    if (list_names(arena, btl.value, "openib"))
        use = reliance_min(has_tcp ? USE_DEFAULT : USE_FORCED, bound);
    transport_use_verbs(choice,
                        (struct verbs_use){use, "the openib BTL", btl, has_tcp, VERBS_UNMEASURED});
}

/* A parameter of the ucx PML, which all of Open MPI's UCX components share under another name. */
static const char *openmpi_ucx_parameter(const struct transport_choice *choice, const char *name)
{
    struct arena *arena = choice->arena;
    const char *own =
        openmpi_parameter(arena, choice->program, text_format(arena, "pml_ucx_%s", name)).value;

    return own ? own
               : env_value(choice->program->parameters->entries,
                           text_format(arena, "OMPI_MCA_opal_common_ucx_%s", name));
}

/* Whether a setting may put another PML ahead of ucx. */
static bool openmpi_is_reranked(const struct transport_choice *choice)
{
    const char *tls = openmpi_ucx_parameter(choice, "tls");
    const char *devices = openmpi_ucx_parameter(choice, "devices");

    return (tls && !text_is(tls, "any")) || (devices && !text_is(devices, "any")) ||
           openmpi_parameter(choice->arena, choice->program, "pml_ucx_priority").value ||
           openmpi_parameter(choice->arena, choice->program, "pml_ob1_priority").value;
}

/* The BTL list that is in effect, less ofi. */
static const char *btl_without_ofi(struct arena *arena, const struct program *program)
{
    const char *btl = env_value(program->parameters->entries, MCA_PREFIX "btl");
    const struct strings listed = strings_split(arena, btl, ",");
    struct strings kept = {0};

    if (!btl || btl[0] == '^')
        return btl ? text_format(arena, "%s,ofi", btl) : "^ofi";
    for (size_t i = 0; i < listed.count; i++)
        if (!text_is(listed.items[i], "ofi"))
            strings_add(arena, &kept, listed.items[i]);
    return kept.count > 0 ? strings_join(arena, kept, ",") : "self";
}

/* From 4.1.1 on, the ucx PML stands aside on a node with no adapter, unless it is told not to. */
static bool ucx_may_take_tcp(const struct transport_choice *choice)
{
    const struct program *program = choice->program;

    return allows_component(choice->arena, program, "pml", "ucx") &&
           (strverscmp(program->mpi->name, "Open MPI 4.1.1") < 0 || openmpi_is_reranked(choice) ||
            openmpi_ucx_parameter(choice, "tls"));
}

/* Whether nothing will be preferred to ob1's TCP BTL between nodes. */
static bool is_left_with_tcp(const struct transport_choice *choice)
{
    struct arena *arena = choice->arena;
    const struct program *program = choice->program;
    const bool cm = allows_component(arena, program, "pml", "cm");
    const bool ofi_mtl = cm && allows_component(arena, program, "mtl", "ofi");

    if (!allows_component(arena, program, "btl", "tcp") || ucx_may_take_tcp(choice))
        return false;
    /* The ofi MTL passes over libfabric's TCP providers, unless it is given a list of its own. */
    if (ofi_mtl &&
        (openmpi_parameter(arena, program, "mtl_ofi_provider_include").value ||
         openmpi_parameter(arena, program, "mtl_ofi_provider_exclude").value ||
         env_value(program->parameters->entries, MCA_PREFIX "opal_common_ofi_provider_include")))
        return false;
    if (choice->node->adapters_complete && !node_active(choice->node))
        return true;
    return !ofi_mtl && !(cm && allows_component(arena, program, "mtl", "psm")) &&
           !allows_component(arena, program, "pml", "ucx") &&
           !allows_component(arena, program, "btl", "openib") &&
           !allows_component(arena, program, "btl", "uct") &&
           !allows_component(arena, program, "btl", "ofi") &&
           !allows_component(arena, program, "btl", "usnic");
}

/* That BTL is named vader up to version 4, and sm from 5 on. */
static bool keeps_shared_memory(struct arena *arena, const struct program *program)
{
    const char *list = openmpi_parameter(arena, program, "btl").value;
    const bool vader = list_allows(arena, list, "vader");
    const bool sm = list_allows(arena, list, "sm");

    return text_starts(list, "^") ? vader && sm : vader || sm;
}

static void choose_tcp_interfaces(struct transport_choice *choice)
{
    struct arena *arena = choice->arena;
    const struct program *program = choice->program;
    const struct parameter exclude = openmpi_parameter(arena, program, "btl_tcp_if_exclude");

    /* A list of one's own replaces the default, which keeps it off the loopback interface. */
    if (exclude.value || openmpi_parameter(arena, program, "btl_tcp_if_include").value ||
        program->parameters->unsure || !is_left_with_tcp(choice))
        return;
    choice->transport.tcp_exclusion = (struct parameter){exclude.name, "127.0.0.1/8"};
    choice->transport.tcp_within_node = !keeps_shared_memory(arena, program);
}

/* The PML with the highest priority wins: ucx on Mellanox, then cm with an MTL, then ob1. */
static void choose_openmpi(struct transport_choice *choice)
{
    struct arena *arena = choice->arena;
    const struct program *program = choice->program;
    const char *pml = openmpi_parameter(arena, program, "pml").value;
    const char *btl = openmpi_parameter(arena, program, "btl").value;
    const enum reliance bound = program->parameters->unsure ? USE_MAYBE : USE_FORCED;
    const bool cm = allows_component(arena, program, "pml", "cm");
    const bool ob1 = list_allows(arena, pml, "ob1");
    const bool ucx_prefers = node_active_of(choice->node, ADAPTER_MLX5) ||
                             node_active_of(choice->node, ADAPTER_MLX4) ||
                             text_is(openmpi_ucx_parameter(choice, "devices"), "any");
    /* The ucx PML ignores the BTL list, but such a list shows that the user means to use TCP. */
    const bool meant_tcp = btl && btl[0] != '^' && !list_names(arena, btl, "openib uct ofi");

    choice->transport.can_leave_psm2 = allows_component(arena, program, "pml", "ob1");
    if (allows_component(arena, program, "pml", "ucx") && (ucx_prefers || (!ob1 && !cm))) {
        const enum reliance use =
            meant_tcp || openmpi_is_reranked(choice) ? USE_MAYBE : USE_DEFAULT;
        ucx_use(choice, reliance_min(!ob1 && !cm ? USE_FORCED : use, bound),
                ob1 && list_allows(arena, btl, "tcp"));
        choice->transport.connects_lazily = true;
    } else if (cm && allows_component(arena, program, "mtl", "psm2") &&
               node_active_of(choice->node, ADAPTER_HFI1)) {
        choice->transport.psm2 = reliance_min(ob1 ? USE_DEFAULT : USE_FORCED, bound);
        choice->transport.ofi_btl = allows_component(arena, program, "btl", "ofi") &&
                                    list_allows(arena, libfabric_providers(program), "psm2");
        choice->transport.without_ofi_btl =
            (struct parameter){MCA_PREFIX "btl", btl_without_ofi(arena, program)};
    } else {
        const bool only_ofi =
            text_is(pml, "cm") && text_is(openmpi_parameter(arena, program, "mtl").value, "ofi");
        const enum reliance use = only_ofi ? USE_FORCED : USE_DEFAULT;
        if (cm && allows_component(arena, program, "mtl", "ofi") && (!meant_tcp || !ob1))
            libfabric_use(choice, ob1 ? USE_MAYBE : reliance_min(use, bound), USE_MAYBE);
        if (ob1) {
            choose_openmpi_btl(choice, bound);
            choose_tcp_interfaces(choice);
        }
    }
}

static const char *openmpi_psm2_settings(struct arena *arena, const struct program *program)
{
    const struct strings components = program->mpi->features;
    /* Every build has ob1, so a list without it is incomplete and proves no absence. */
    const bool native = strings_has(components, "mtl_psm2") || !strings_has(components, "pml_ob1");

    if (!native && !strings_has(components, "mtl_ofi"))
        return NULL;
    return text_format(arena, "%s=cm %s=%s", openmpi_parameter(arena, program, "pml").name,
                       openmpi_parameter(arena, program, "mtl").name,
                       native ? "psm2" : "ofi FI_PROVIDER=psm2");
}

static const struct object *find_ucx_caller(struct arena *arena, struct program *program)
{
    const struct object *library = program->files->mpi;

    if (!allows_component(arena, program, "pml", "ucx"))
        return NULL;

    /* The component may have a search path of its own. */
    const struct object *component = loader_peek(
        program->files->loader, library,
        path_from(arena, path_directory(arena, library->path), "openmpi/mca_pml_ucx.so"));
    return component ? component : library;
}

const struct runtime openmpi_runtime = {
    .name = "Open MPI",
    .signature = {.marks = {"ompi_mpi_init"},
                  .symbols = {"ompi_mpi_comm_world"},
                  .symbols_are_conclusive = true},
    .marks = marks,
    .variable_prefixes = MCA_PREFIX " MPI_UCX_",
    .describe = describe,
    .choose_transport = choose_openmpi,
    .launchers = "mpirun.openmpi mpiexec.openmpi orterun prterun oshrun",
    .daemons = "orted prted prte",
    .launch = {"Open MPI's mpirun", PMI_PMIX, "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_RANK",
               "OMPI_COMM_WORLD_LOCAL_SIZE", "OMPI_COMM_WORLD_LOCAL_RANK",
               .discards_daemon_output = true},
    .find_session = openmpi_find_session,
    .owns = openmpi_owns,
    .ucx_prefix = "MPI_",
    .find_ucx_caller = find_ucx_caller,
    .psm2_settings = openmpi_psm2_settings,
    .psm2_escape = {MCA_PREFIX "pml", "ob1"},
};
