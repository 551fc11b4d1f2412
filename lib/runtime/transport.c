#include "runtime/transport.h"

#include <string.h>

#include "base/env.h"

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

/* Open MPI, libfabric and UCX share this syntax: "a,b" allows only those, "^a,b" all others. */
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

static void use_verbs(struct choice *choice, enum reliance use, const char *user,
                      const char *variable, const char *value)
{
    if (use <= choice->transport.verbs)
        return;
    choice->transport.verbs = use;
    choice->transport.verbs_user = user;
    if (use == USE_FORCED)
        choice->transport.forced_by = text_format(choice->arena, "%s=%s", variable, value);
}

bool transport_ucx_lists_any(struct arena *arena, const char *list, struct strings devices)
{
    const bool negated = text_starts(list, "^");
    const struct strings names = strings_split(arena, list + negated, ",");

    for (size_t i = 0; i < devices.count; i++) {
        bool listed = false;
        for (size_t j = 0; j < names.count; j++) {
            const char *name = names.items[j];
            /* Recent releases take an adapter's name for all of its ports. */
            listed |= text_is(name, "all") || text_is(name, devices.items[i]) ||
                      text_starts(devices.items[i], text_format(arena, "%s:", name));
        }
        if (listed != negated)
            return true;
    }
    return false;
}

bool transport_ucx_lists_port(struct arena *arena, const char *list, const struct node *node)
{
    struct strings ports = {0};

    for (size_t i = 0; i < node->adapter_count; i++) {
        const struct adapter *adapter = &node->adapters[i];
        for (size_t j = 0; j < adapter->port_count; j++)
            if (adapter->ports[j].active)
                strings_add(arena, &ports,
                            text_format(arena, "%s:%s", adapter->name, adapter->ports[j].number));
    }
    return transport_ucx_lists_any(arena, list, ports);
}

static bool names_only_ports(struct arena *arena, const char *devices)
{
    const struct strings items = strings_split(arena, devices, ",");

    for (size_t i = 0; i < items.count; i++)
        if (!strchr(items.items[i], ':') || items.items[i][0] == '^')
            return false;
    return items.count > 0;
}

#define UCX_VERBS "ib rc rc_v rc_x rc_verbs rc_mlx5 ud ud_v ud_x ud_verbs ud_mlx5 dc dc_x dc_mlx5"
#define UCX_LOCAL                                                                                  \
    "self sm shm mm posix sysv cma knem xpmem cuda cuda_copy cuda_ipc gdr_copy rocm rocm_copy "    \
    "rocm_ipc"

bool transport_ucx_only_verbs(struct arena *arena, const char *tls)
{
    const struct strings names = strings_split(arena, tls, ",");

    for (size_t i = 0; i < names.count; i++)
        if (!text_among(names.items[i], UCX_VERBS " " UCX_LOCAL))
            return false;
    return list_names(arena, tls, UCX_VERBS);
}

static bool ucx_allows_verbs(struct arena *arena, const char *tls)
{
    if (!text_starts(tls, "^"))
        return list_allows(arena, tls, "all " UCX_VERBS);
    return list_allows(arena, tls, "ib") &&
           (list_allows(arena, tls, "rc") || list_allows(arena, tls, "ud"));
}

static void use_ucx(struct choice *choice, enum reliance use)
{
    struct arena *arena = choice->arena;
    const struct program *program = choice->program;
    const char *tls = env_value(program->parameters, "UCX_TLS");
    const char *devices = env_value(program->parameters, "UCX_NET_DEVICES");
    const char *methods = env_value(program->parameters, "UCX_IB_REG_METHODS");

    choice->transport.ucx = use;
    choice->transport.on_demand_paging |=
        list_names(arena, methods, "odp") ||
        env_value(program->parameters, "UCX_REG_NONBLOCK_MEM_TYPES");
    if (program->ucx_has_verbs == TRI_NO || !ucx_allows_verbs(arena, tls) ||
        (devices && !transport_ucx_lists_port(arena, devices, choice->node)))
        return;
    if (program->ucx_has_verbs == TRI_UNKNOWN)
        use = at_most(use, USE_MAYBE);
    if (use >= USE_DEFAULT && !list_allows(arena, tls, text_starts(tls, "^") ? "tcp" : "all tcp"))
        use_verbs(choice, USE_FORCED, "UCX", "UCX_TLS", tls);
    else if (use >= USE_DEFAULT && names_only_ports(arena, devices))
        use_verbs(choice, USE_FORCED, "UCX", "UCX_NET_DEVICES", devices);
    else
        use_verbs(choice, at_most(use, USE_DEFAULT), "UCX", NULL, NULL);
}

const char *transport_provider_variable(const struct program *program)
{
    if (program->mpi.family == MPI_INTEL && env_value(program->env, "I_MPI_OFI_PROVIDER"))
        return "I_MPI_OFI_PROVIDER";
    return env_value(program->env, "FI_PROVIDER") ? "FI_PROVIDER" : NULL;
}

static const char *providers_of(const struct program *program)
{
    const char *variable = transport_provider_variable(program);

    return variable ? env_value(program->env, variable) : NULL;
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
    const bool alone = use >= USE_DEFAULT && !list_allows(arena, list, "tcp sockets net udp psm3");

    choice->transport.ofi = use;
    choice->transport.on_demand_paging |=
        env_value(choice->program->env, "FI_VERBS_USE_ODP") != NULL;
    if (node_active_of(choice->node, ADAPTER_HFI1) && list_allows(arena, list, "psm2")) {
        choice->transport.psm2 = list_names(arena, list, "psm2") ? named : at_most(use, sure);
        choice->transport.psm2_through_ofi = true;
    } else if (list_names(arena, list, "mlx ucx")) {
        use_ucx(choice, at_most(use, USE_DEFAULT));
    } else if (list_names(arena, list, "verbs")) {
        use_verbs(choice, alone ? USE_FORCED : named, "libfabric's verbs provider", variable, list);
    } else if (list_allows(arena, list, "verbs") && !node_active_of(choice->node, ADAPTER_HFI1)) {
        use_verbs(choice, at_most(use, sure), "libfabric", NULL, NULL);
    }
}

static const char *openmpi_parameter(struct arena *arena, const struct program *program,
                                     const char *name)
{
    return env_value(program->parameters, text_format(arena, "OMPI_MCA_%s", name));
}

bool transport_openmpi_allows(struct arena *arena, const struct program *program,
                              const char *framework, const char *component)
{
    return strings_has(program->mpi.components,
                       text_format(arena, "%s_%s", framework, component)) &&
           list_allows(arena, openmpi_parameter(arena, program, framework), component);
}

static void choose_openmpi_btl(struct choice *choice, enum reliance bound)
{
    struct arena *arena = choice->arena;
    const struct program *program = choice->program;
    const char *btl = openmpi_parameter(arena, program, "btl");

    if (!transport_openmpi_allows(arena, program, "btl", "openib"))
        return;
    if (bound >= USE_DEFAULT && list_names(arena, btl, "openib") && !list_names(arena, btl, "tcp"))
        use_verbs(choice, USE_FORCED, "the openib BTL", "OMPI_MCA_btl", btl);
    else
        use_verbs(choice,
                  list_names(arena, btl, "openib") ? at_most(bound, USE_DEFAULT) : USE_MAYBE,
                  "the openib BTL", NULL, NULL);
}

/* The PML with the highest priority wins: ucx on Mellanox, then cm with an MTL, then ob1. */
static void choose_openmpi(struct choice *choice)
{
    struct arena *arena = choice->arena;
    const struct program *program = choice->program;
    const char *pml = openmpi_parameter(arena, program, "pml");
    const char *btl = openmpi_parameter(arena, program, "btl");
    const enum reliance bound = program->parameters_unsure ? USE_MAYBE : USE_FORCED;
    const bool cm = transport_openmpi_allows(arena, program, "pml", "cm");
    const bool ob1 = list_allows(arena, pml, "ob1");
    const bool ucx_prefers = node_active_of(choice->node, ADAPTER_MLX5) ||
                             node_active_of(choice->node, ADAPTER_MLX4) ||
                             text_is(openmpi_parameter(arena, program, "pml_ucx_devices"), "any");
    /* The ucx PML ignores the BTL list, but such a list shows that the user means to use TCP. */
    const bool meant_tcp = btl && btl[0] != '^' && !list_names(arena, btl, "openib uct ofi");

    if (transport_openmpi_allows(arena, program, "pml", "ucx") && (ucx_prefers || (!ob1 && !cm))) {
        const enum reliance use = meant_tcp ? USE_MAYBE : USE_DEFAULT;
        use_ucx(choice, at_most(!ob1 && !cm ? USE_FORCED : use, bound));
    } else if (cm && transport_openmpi_allows(arena, program, "mtl", "psm2") &&
               node_active_of(choice->node, ADAPTER_HFI1)) {
        choice->transport.psm2 = at_most(ob1 ? USE_DEFAULT : USE_FORCED, bound);
        choice->transport.ofi_btl = transport_openmpi_allows(arena, program, "btl", "ofi") &&
                                    list_allows(arena, providers_of(program), "psm2");
    } else {
        const bool only_ofi =
            text_is(pml, "cm") && text_is(openmpi_parameter(arena, program, "mtl"), "ofi");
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
    const char *netmod = env_value(choice->program->env, "MPIR_CVAR_CH4_NETMOD");
    bool ucx = mpi->links_ucx || mpi->marks[MARK_NETMOD_UCX];
    bool ofi = mpi->links_ofi || mpi->marks[MARK_NETMOD_OFI];

    if (!netmod)
        netmod = env_value(choice->program->env, "MVP_CH4_NETMOD");
    if (ucx && ofi) {
        ucx = netmod ? text_is_folded(netmod, "ucx") : !mpi->marks[MARK_NETMOD_OFI];
        ofi = netmod ? text_is_folded(netmod, "ofi") : !mpi->marks[MARK_NETMOD_UCX];
    }
    if (ucx)
        use_ucx(choice, ofi ? USE_MAYBE : USE_FORCED);
    if (ofi)
        use_ofi(choice, ucx ? USE_MAYBE : USE_FORCED, USE_MAYBE);
    if (ucx || ofi)
        return;
    if (mpi->links_psm2 && node_active_of(choice->node, ADAPTER_HFI1))
        choice->transport.psm2 = USE_FORCED;
    else if (mpi->links_verbs || mpi->marks[MARK_MV2_VERBS])
        use_verbs(choice, USE_DEFAULT, mpi->name, NULL, NULL);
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
            use_ucx(choice, USE_DEFAULT);
        /* It has taken the endpoint even when told to use TCP, and it turns multi-endpoint off
         * before libfabric can turn it on. */
        if (hfi1 && choice->transport.psm2 == USE_NO)
            choice->transport.psm2 = USE_MAYBE;
        choice->transport.psm2_through_ofi = false;
    } else if (text_among_folded(fabric, "dapl ofa")) {
        use_verbs(choice, transport_intel_fallback(program) == TRI_NO ? USE_FORCED : USE_DEFAULT,
                  "Intel MPI", "I_MPI_FABRICS", env_value(program->env, "I_MPI_FABRICS"));
    } else if (hfi1 && (!fabric || text_is_folded(fabric, "tmi"))) {
        choice->transport.psm2 = USE_DEFAULT;
    } else if (!fabric) {
        use_verbs(choice, USE_MAYBE, "Intel MPI", NULL, NULL);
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
        use_verbs(&choice, USE_DEFAULT, "GASNet's ibv conduit", NULL, NULL);
    if (program->registers_memory)
        use_verbs(&choice, USE_MAYBE, "the program's own verbs code", NULL, NULL);
    if (program->nccl && !text_is(env_get(program->env, "NCCL_IB_DISABLE"), "1"))
        use_verbs(&choice, USE_MAYBE, "NCCL", NULL, NULL);
    return choice.transport;
}
