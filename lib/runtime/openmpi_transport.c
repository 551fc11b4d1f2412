#include "runtime/openmpi_transport.h"

#include <string.h>

#include "base/env.h"
#include "base/file.h"
#include "base/number.h"
#include "node/node.h"
#include "program/files.h"
#include "program/mpi.h"
#include "program/program.h"
#include "program/transport.h"
#include "runtime/libfabric.h"
#include "runtime/openmpi_parameters.h"
#include "runtime/ucx.h"

enum {
    OB1_PRIORITY = 20,
    OFI_PRIORITY = 25,
    PSM2_PRIORITY = 40,
};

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

static uint64_t priority_of(const struct transport_choice *choice, const char *name, uint64_t usual)
{
    return number_or(openmpi_parameter(choice->arena, choice->program, name).value, usual);
}

/* The cm PML takes the priority of its best MTL. */
static bool psm2_outranks_others(const struct transport_choice *choice, bool has_ob1)
{
    const uint64_t psm2 = priority_of(choice, "mtl_psm2_priority", PSM2_PRIORITY);

    return (!has_ob1 || psm2 > priority_of(choice, "pml_ob1_priority", OB1_PRIORITY)) &&
           (!allows_component(choice->arena, choice->program, "mtl", "ofi") ||
            psm2 > priority_of(choice, "mtl_ofi_priority", OFI_PRIORITY));
}

/* The PML with the highest priority wins: ucx on Mellanox, then cm with an MTL, then ob1. */
void openmpi_choose_transport(struct transport_choice *choice)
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
               node_active_of(choice->node, ADAPTER_HFI1) && psm2_outranks_others(choice, ob1)) {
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

const char *openmpi_omnipath_settings(struct arena *arena, const struct program *program,
                                      const char *provider)
{
    const struct strings components = program->mpi->features;
    /* Every build has ob1, so a list without it is incomplete and proves no absence. */
    const bool is_listed = strings_has(components, "pml_ob1");
    const bool native =
        text_is(provider, "psm2") && (strings_has(components, "mtl_psm2") || !is_listed);

    if (!native && is_listed && !strings_has(components, "mtl_ofi"))
        return NULL;
    return text_format(arena, "%s=cm %s=%s", openmpi_parameter(arena, program, "pml").name,
                       openmpi_parameter(arena, program, "mtl").name,
                       native ? "psm2" : text_format(arena, "ofi FI_PROVIDER=%s", provider));
}

const struct object *openmpi_find_ucx_caller(struct arena *arena, struct program *program)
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
