#include "runtime/transport.h"

#include <string.h>

#include "base/env.h"
#include "runtime/libfabric.h"
#include "runtime/mpich.h"
#include "runtime/ucx_parameters.h"

struct choice {
    struct arena *arena;
    const struct program *program;
    const struct node *node;
    struct transport transport;
};

static enum reliance at_most(enum reliance use, enum reliance bound)
{
    return use < bound ? use : bound;
}

/* Open MPI and libfabric share this syntax: "a,b" allows only those, "^a,b" all others. */
static bool list_allows(struct arena *arena, const char *list, const char *names)
{
    const bool negated = text_starts(list, "^");
    const struct strings items = strings_split(arena, list, "^,;: ");

    for (size_t i = 0; i < items.count; i++)
        if (text_among_folded(items.items[i], names))
            return !negated;
    return negated || items.count == 0;
}

static bool list_names(struct arena *arena, const char *list, const char *names)
{
    return list && *list && *list != '^' && list_allows(arena, list, names);
}

static bool list_names_only(struct arena *arena, const char *list, const char *names)
{
    const struct strings items = strings_split(arena, list, ",;");

    for (size_t i = 0; i < items.count; i++)
        if (!text_among_folded(items.items[i], names))
            return false;
    return items.count > 0;
}

/* One way in which the process may come to use verbs. */
struct verbs_use {
    enum reliance use;
    const char *user;
    /* For USE_FORCED. */
    struct parameter forced_by;
    bool falls_back_to_tcp;
    const char *smaller_pool;
};

#define UNMEASURED "its needs have not been measured, so this may be enough"

/* The surest use is the one that counts. */
static void use_verbs(struct choice *choice, struct verbs_use verbs)
{
    struct transport *transport = &choice->transport;

    /* One user that cannot fall back is enough to stop the process. */
    if (verbs.use >= USE_DEFAULT && !verbs.falls_back_to_tcp)
        transport->falls_back_to_tcp = false;
    if (verbs.use <= transport->verbs)
        return;
    transport->verbs = verbs.use;
    transport->verbs_user = verbs.user;
    transport->falls_back_to_tcp = verbs.falls_back_to_tcp;
    transport->smaller_pool = verbs.smaller_pool;
    if (verbs.use == USE_FORCED)
        transport->forced_by =
            text_format(choice->arena, "%s=%s", verbs.forced_by.name, verbs.forced_by.value);
}

static void use_unmeasured_verbs(struct choice *choice, enum reliance use, const char *user)
{
    use_verbs(choice, (struct verbs_use){use, user, .smaller_pool = UNMEASURED});
}

static void use_ucx(struct choice *choice, enum reliance use, bool falls_back_to_tcp)
{
    struct arena *arena = choice->arena;
    const struct program *program = choice->program;
    const struct parameter tls = ucx_parameter(arena, program, "UCX_TLS");
    const struct parameter devices = ucx_parameter(arena, program, "UCX_NET_DEVICES");
    const bool by_tls = ucx_allows_only_verbs(arena, tls.value);
    struct verbs_use verbs = {at_most(use, USE_DEFAULT), "UCX", by_tls ? tls : devices,
                              falls_back_to_tcp, ucx_smaller_pool(arena, program)};

    choice->transport.ucx = use;
    choice->transport.on_demand_paging |=
        list_names(arena, ucx_parameter(arena, program, "UCX_IB_REG_METHODS").value, "odp") ||
        ucx_parameter(arena, program, "UCX_REG_NONBLOCK_MEM_TYPES").value;
    if (program->ucx_has_verbs == TRI_NO || !ucx_allows_verbs(arena, program, choice->node))
        return;
    if (program->ucx_has_verbs == TRI_UNKNOWN || program->parameters_unsure)
        verbs.use = at_most(use, USE_MAYBE);
    else if (use >= USE_DEFAULT && (by_tls || ucx_lists_only_ports(arena, devices.value)))
        verbs.use = USE_FORCED;
    use_verbs(choice, verbs);
}

const char *transport_provider_variable(const struct program *program)
{
    if (program->mpi.family == MPI_INTEL && env_value(program->env, "I_MPI_OFI_PROVIDER"))
        return "I_MPI_OFI_PROVIDER";
    if (libfabric_file_decides(program))
        return NULL;
    return env_value(program->env, "FI_PROVIDER") ? "FI_PROVIDER" : NULL;
}

static const char *providers_of(const struct program *program)
{
    const char *variable = transport_provider_variable(program);

    if (variable)
        return env_value(program->env, variable);
    return libfabric_file_decides(program) ? env_value(program->parameters, "FI_PROVIDER") : NULL;
}

bool transport_ofi_allows_ucx(struct arena *arena, const struct program *program)
{
    return list_allows(arena, providers_of(program), "mlx ucx");
}

/* `sure` is how certain it is that libfabric has a provider for the adapter and prefers it. */
static void use_ofi(struct choice *choice, enum reliance use, enum reliance sure)
{
    struct arena *arena = choice->arena;
    const char *variable = transport_provider_variable(choice->program);
    const char *list = providers_of(choice->program);
    const enum reliance named = at_most(use, USE_DEFAULT);
    const bool alone =
        use >= USE_DEFAULT && list_names_only(arena, list, "verbs ofi_rxm ofi_rxd shm");
    /* The verbs provider withdraws if it cannot create a trial queue pair. */
    const bool has_tcp = list_allows(arena, list, "tcp sockets net");

    choice->transport.ofi = use;
    choice->transport.on_demand_paging |=
        env_value(choice->program->env, "FI_VERBS_USE_ODP") != NULL;
    if (node_active_of(choice->node, ADAPTER_HFI1) && list_allows(arena, list, "psm2")) {
        choice->transport.psm2 = list_names(arena, list, "psm2") ? named : at_most(use, sure);
        choice->transport.psm2_through_ofi = true;
    } else if (list_names(arena, list, "mlx ucx")) {
        use_ucx(choice, at_most(use, USE_DEFAULT), has_tcp);
    } else if (list_names(arena, list, "verbs")) {
        use_verbs(choice,
                  (struct verbs_use){alone ? USE_FORCED : named,
                                     "libfabric's verbs provider",
                                     {variable ? variable : "libfabric.conf's FI_PROVIDER", list},
                                     has_tcp,
                                     UNMEASURED});
    } else if (list_allows(arena, list, "verbs") && !node_active_of(choice->node, ADAPTER_HFI1)) {
        use_verbs(choice, (struct verbs_use){at_most(use, sure), "libfabric",
                                             .falls_back_to_tcp = has_tcp, UNMEASURED});
    }
}

static struct parameter openmpi_parameter(struct arena *arena, const struct program *program,
                                          const char *name)
{
    return parameters_openmpi(arena, program, text_starts(name, "btl") ? "opal" : "ompi", name);
}

bool transport_openmpi_allows(struct arena *arena, const struct program *program,
                              const char *framework, const char *component)
{
    return strings_has(program->mpi.components,
                       text_format(arena, "%s_%s", framework, component)) &&
           list_allows(arena, openmpi_parameter(arena, program, framework).value, component);
}

static void choose_openmpi_btl(struct choice *choice, enum reliance bound)
{
    struct arena *arena = choice->arena;
    const struct parameter btl = openmpi_parameter(arena, choice->program, "btl");
    const bool has_tcp = list_allows(arena, btl.value, "tcp");
    enum reliance use = USE_MAYBE;

    if (!transport_openmpi_allows(arena, choice->program, "btl", "openib"))
        return;
    if (list_names(arena, btl.value, "openib"))
        use = at_most(has_tcp ? USE_DEFAULT : USE_FORCED, bound);
    use_verbs(choice, (struct verbs_use){use, "the openib BTL", btl, has_tcp, UNMEASURED});
}

/* A parameter of the ucx PML, which all of Open MPI's UCX components share under another name. */
static const char *openmpi_ucx_parameter(const struct choice *choice, const char *name)
{
    struct arena *arena = choice->arena;
    const char *own =
        openmpi_parameter(arena, choice->program, text_format(arena, "pml_ucx_%s", name)).value;

    return own ? own
               : env_value(choice->program->parameters,
                           text_format(arena, "OMPI_MCA_opal_common_ucx_%s", name));
}

/* Whether a setting may put another PML ahead of ucx. */
static bool openmpi_is_reranked(const struct choice *choice)
{
    const char *tls = openmpi_ucx_parameter(choice, "tls");
    const char *devices = openmpi_ucx_parameter(choice, "devices");

    return (tls && !text_is(tls, "any")) || (devices && !text_is(devices, "any")) ||
           openmpi_parameter(choice->arena, choice->program, "pml_ucx_priority").value ||
           openmpi_parameter(choice->arena, choice->program, "pml_ob1_priority").value;
}

/* The PML with the highest priority wins: ucx on Mellanox, then cm with an MTL, then ob1. */
static void choose_openmpi(struct choice *choice)
{
    struct arena *arena = choice->arena;
    const struct program *program = choice->program;
    const char *pml = openmpi_parameter(arena, program, "pml").value;
    const char *btl = openmpi_parameter(arena, program, "btl").value;
    const enum reliance bound = program->parameters_unsure ? USE_MAYBE : USE_FORCED;
    const bool cm = transport_openmpi_allows(arena, program, "pml", "cm");
    const bool ob1 = list_allows(arena, pml, "ob1");
    const bool ucx_prefers = node_active_of(choice->node, ADAPTER_MLX5) ||
                             node_active_of(choice->node, ADAPTER_MLX4) ||
                             text_is(openmpi_ucx_parameter(choice, "devices"), "any");
    /* The ucx PML ignores the BTL list, but such a list shows that the user means to use TCP. */
    const bool meant_tcp = btl && btl[0] != '^' && !list_names(arena, btl, "openib uct ofi");

    if (transport_openmpi_allows(arena, program, "pml", "ucx") && (ucx_prefers || (!ob1 && !cm))) {
        const enum reliance use =
            meant_tcp || openmpi_is_reranked(choice) ? USE_MAYBE : USE_DEFAULT;
        use_ucx(choice, at_most(!ob1 && !cm ? USE_FORCED : use, bound),
                ob1 && list_allows(arena, btl, "tcp"));
        choice->transport.connects_lazily = true;
    } else if (cm && transport_openmpi_allows(arena, program, "mtl", "psm2") &&
               node_active_of(choice->node, ADAPTER_HFI1)) {
        choice->transport.psm2 = at_most(ob1 ? USE_DEFAULT : USE_FORCED, bound);
        choice->transport.ofi_btl = transport_openmpi_allows(arena, program, "btl", "ofi") &&
                                    list_allows(arena, providers_of(program), "psm2");
    } else {
        const bool only_ofi =
            text_is(pml, "cm") && text_is(openmpi_parameter(arena, program, "mtl").value, "ofi");
        const enum reliance use = only_ofi ? USE_FORCED : USE_DEFAULT;
        if (cm && transport_openmpi_allows(arena, program, "mtl", "ofi") && (!meant_tcp || !ob1))
            use_ofi(choice, ob1 ? USE_MAYBE : at_most(use, bound), USE_MAYBE);
        if (ob1)
            choose_openmpi_btl(choice, bound);
    }
}

static void choose_mpich(struct choice *choice)
{
    const struct mpi *mpi = &choice->program->mpi;
    const char *netmod = mpich_parameter(choice->arena, choice->program, "CH4_NETMOD").value;
    bool ucx = mpi->links_ucx || mpi->marks[MARK_NETMOD_UCX];
    bool ofi = mpi->links_ofi || mpi->marks[MARK_NETMOD_OFI];

    /* The older ch3 device can hold both libfabric and a TCP module of its own. */
    if (!ucx && !mpi->marks[MARK_NETMOD_OFI] &&
        text_is_folded(mpich_parameter(choice->arena, choice->program, "NEMESIS_NETMOD").value,
                       "tcp"))
        return;
    if (ucx && ofi) {
        ucx = netmod ? text_is_folded(netmod, "ucx") : !mpi->marks[MARK_NETMOD_OFI];
        ofi = netmod ? text_is_folded(netmod, "ofi") : !mpi->marks[MARK_NETMOD_UCX];
    }
    if (ucx)
        use_ucx(choice, ofi ? USE_MAYBE : USE_FORCED, false);
    if (ofi)
        use_ofi(choice, ucx ? USE_MAYBE : USE_FORCED, USE_MAYBE);
    if (ucx || ofi)
        return;
    if (mpi->links_psm2 && node_active_of(choice->node, ADAPTER_HFI1))
        choice->transport.psm2 = USE_FORCED;
    else if (mpi->links_verbs || mpi->marks[MARK_MV2_VERBS])
        use_unmeasured_verbs(choice, USE_DEFAULT, mpi->name);
}

bool transport_psm2_uses_adapter(const struct program *program)
{
    const char *devices = env_value(program->env, "PSM2_DEVICES");

    if (!devices)
        devices = env_value(program->parameters, "OMPI_MCA_mtl_psm2_devices");
    /* "ips" is its other name. */
    return !devices || strcasestr(devices, "hfi") || strcasestr(devices, "ips");
}

const char *transport_intel_fabric(const struct program *program)
{
    const char *fabrics = env_value(program->env, "I_MPI_FABRICS");
    const char *colon = fabrics ? strchr(fabrics, ':') : NULL;

    return colon ? colon + 1 : fabrics;
}

enum tri transport_intel_fallback(const struct program *program)
{
    const char *value = env_value(program->env, "I_MPI_FALLBACK");

    if (!value)
        value = env_value(program->env, "I_MPI_FALLBACK_DEVICE");
    if (text_among_folded(value, "disable no off 0"))
        return TRI_NO;
    return text_among_folded(value, "enable yes on 1") ? TRI_YES : TRI_UNKNOWN;
}

static void choose_intel(struct choice *choice)
{
    const struct program *program = choice->program;
    const char *fabric = transport_intel_fabric(program);
    const enum tri modern = program->mpi.intel.modern;
    const bool hfi1 = node_active_of(choice->node, ADAPTER_HFI1);

    if (text_is_folded(fabric, "shm"))
        return;
    if (modern == TRI_YES || text_is_folded(fabric, "ofi") || (modern == TRI_UNKNOWN && !fabric)) {
        const char *providers = providers_of(program);
        const bool through_ucx = !providers && node_active_of(choice->node, ADAPTER_MLX5) &&
                                 env_value(program->parameters, "UCX_TLS");
        use_ofi(choice, modern == TRI_YES ? USE_FORCED : USE_DEFAULT,
                through_ucx ? USE_NO : USE_DEFAULT);
        if (through_ucx)
            use_ucx(choice, USE_DEFAULT, true);
        /* It has taken the endpoint even when told to use TCP, and it turns multi-endpoint off
         * before libfabric can turn it on. */
        if (hfi1 && choice->transport.psm2 == USE_NO)
            choice->transport.psm2 = USE_MAYBE;
        choice->transport.psm2_through_ofi = false;
    } else if (text_among_folded(fabric, "dapl ofa")) {
        const bool falls_back = transport_intel_fallback(program) != TRI_NO;
        const struct parameter fabrics = {"I_MPI_FABRICS",
                                          env_value(program->env, "I_MPI_FABRICS")};
        use_verbs(choice, (struct verbs_use){falls_back ? USE_DEFAULT : USE_FORCED, "Intel MPI",
                                             fabrics, falls_back, UNMEASURED});
    } else if (hfi1 && (!fabric || text_is_folded(fabric, "tmi"))) {
        choice->transport.psm2 = USE_DEFAULT;
    } else if (!fabric) {
        use_unmeasured_verbs(choice, USE_MAYBE, "Intel MPI");
    }
    /* The two generations read the same settings differently. */
    if (modern == TRI_UNKNOWN) {
        struct transport *transport = &choice->transport;
        transport->verbs = at_most(transport->verbs, USE_MAYBE);
        transport->ucx = at_most(transport->ucx, USE_MAYBE);
        transport->ofi = at_most(transport->ofi, USE_MAYBE);
        transport->psm2 = hfi1 ? USE_MAYBE : USE_NO;
        transport->forced_by = NULL;
    }
}

static const char *openmpi_psm2_settings(struct arena *arena, const struct program *program)
{
    const struct strings components = program->mpi.components;
    /* Every build has ob1, so a list without it is incomplete and proves no absence. */
    const bool native = strings_has(components, "mtl_psm2") || !strings_has(components, "pml_ob1");

    if (!native && !strings_has(components, "mtl_ofi"))
        return NULL;
    return text_format(arena, "%s=cm %s=%s", openmpi_parameter(arena, program, "pml").name,
                       openmpi_parameter(arena, program, "mtl").name,
                       native ? "psm2" : "ofi FI_PROVIDER=psm2");
}

static const char *intel_psm2_settings(struct arena *arena, const struct program *program)
{
    return text_format(arena, "%sFI_PROVIDER=psm2%s",
                       program->mpi.intel.modern == TRI_YES ? "" : "I_MPI_FABRICS=shm:ofi ",
                       env_value(program->env, "I_MPI_OFI_PROVIDER") ? " I_MPI_OFI_PROVIDER=psm2"
                                                                     : "");
}

struct strings transport_psm2_settings(struct arena *arena, const struct program *program)
{
    const struct mpi *mpi = &program->mpi;
    const char *settings = NULL;

    if (mpi->family == MPI_OPEN_MPI)
        settings = openmpi_psm2_settings(arena, program);
    else if (mpi->family == MPI_INTEL)
        settings = intel_psm2_settings(arena, program);
    else if (mpi->links_ofi || mpi->marks[MARK_NETMOD_OFI])
        settings = "MPIR_CVAR_CH4_NETMOD=ofi FI_PROVIDER=psm2";
    return strings_split(arena, settings, " ");
}

static void choose_mpi(struct choice *choice)
{
    const struct program *program = choice->program;

    if (program->mpi.family == MPI_OPEN_MPI)
        choose_openmpi(choice);
    else if (program->mpi.family == MPI_INTEL)
        choose_intel(choice);
    else if (program->mpi.family != MPI_CRAY)
        choose_mpich(choice);
    choice->transport.on_demand_paging |= env_value(program->env, "MV2_USE_ODP") != NULL;
}

struct transport transport_choose(struct arena *arena, const struct program *program,
                                  const struct node *node)
{
    struct choice choice = {arena, program, node, {0}};

    if (program_starts_mpi(program))
        choose_mpi(&choice);
    if (text_is_folded(program->gasnet.conduit, "ibv"))
        use_unmeasured_verbs(&choice, USE_DEFAULT, "GASNet's ibv conduit");
    if (program->registers_memory)
        use_unmeasured_verbs(&choice, USE_MAYBE, "the program's own verbs code");
    if (program->nccl && !text_is(env_get(program->env, "NCCL_IB_DISABLE"), "1"))
        use_unmeasured_verbs(&choice, USE_MAYBE, "NCCL");
    return choice.transport;
}
