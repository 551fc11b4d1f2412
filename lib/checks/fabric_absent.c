#include <string.h>

#include "checks/check.h"

static const char *adapters_text(const struct facts *facts, const struct findings *out)
{
    struct strings ports = {0};

    for (size_t i = 0; i < facts->node->adapter_count; i++) {
        const struct adapter *adapter = &facts->node->adapters[i];
        for (size_t j = 0; j < adapter->port_count; j++)
            strings_add(out->arena, &ports,
                        say(out, "%s:%s (%s)", adapter->name, adapter->ports[j].number,
                            adapter->ports[j].state));
    }
    if (ports.count == 0)
        return "it has no RDMA adapter";
    return say(out, "it has %s", strings_join(out->arena, ports, ", "));
}

static const char *interfaces_text(const struct facts *facts, const struct findings *out)
{
    return say(out, "its interfaces are %s",
               strings_join(out->arena, facts->node->interfaces, ", "));
}

/* `doubt` is NULL if the runtime provably has no other way. */
static struct finding *report(const struct facts *facts, struct findings *out, const char *variable,
                              const char *value, const char *doubt)
{
    const char *node = facts->step->node_name;
    struct finding *finding =
        finding_add(out, ACTION_REFUSE, "%s=%s asks for what %s does not have", variable, value,
                    facts_node_name(facts));

    finding->found = adapters_text(facts, out);
    finding->result = "MPI_Init would fail on this node, and the other ranks wait for it";
    finding->cure = node ? say(out, "change or unset %s; or use --exclude=%s", variable, node)
                         : say(out, "change or unset %s", variable);
    finding->about_node = true;
    finding_doubt(finding, doubt);
    return finding;
}

static void check_intel_fabric(const struct facts *facts, struct findings *out)
{
    const struct program *program = facts->program;
    const char *fabric = transport_intel_fabric(program);
    const char *fabrics = env_value(program->env, "I_MPI_FABRICS");
    const bool dapl = text_is_folded(fabric, "dapl");
    const char *doubt = program->mpi.doubt;

    if (program->mpi.intel.modern == TRI_YES || !text_among_folded(fabric, "dapl ofa tmi"))
        return;
    out->wants |= WANT_NETWORK;
    const bool unconfigured =
        dapl && facts->node->dapl_configured == TRI_NO && !env_value(program->env, "DAT_OVERRIDE");
    if (node_active(facts->node) && !unconfigured)
        return;
    if (transport_intel_fallback(program) != TRI_NO)
        doubt = "I_MPI_FALLBACK is not off, so it may fall back to TCP";
    else if (facts->step->nodes < 2 && text_starts(fabrics, "shm:"))
        doubt = "on one node, shared memory may be enough";
    else if (program->mpi.intel.modern == TRI_UNKNOWN)
        doubt = "its version is unknown, and Intel MPI 2019 and later ignore this setting";
    else if (node_active(facts->node))
        doubt = "DAPL may have been built to read another file";

    struct finding *finding = report(facts, out, "I_MPI_FABRICS", fabrics, doubt);
    if (node_active(facts->node))
        finding->found = "it has no /etc/dat.conf";
    finding->result = say(out, "MPI_Init would fail with \"%s fabric is not available\"", fabric);
}

/* Providers that need hardware; psm3 and ucx can run over sockets. */
static bool provider_is_absent(const struct facts *facts, const char *provider)
{
    if (text_among_folded(provider, "verbs mlx"))
        return !node_active(facts->node);
    if (text_is_folded(provider, "psm2") && !transport_psm2_uses_adapter(facts->program))
        return false;
    if (text_among_folded(provider, "psm2 opx"))
        return !node_active_of(facts->node, ADAPTER_HFI1);
    return text_is_folded(provider, "efa") && !node_active_of(facts->node, ADAPTER_UNEXAMINED);
}

/* libfabric takes exact names in any case. In "verbs;ofi_rxm", the first is the core provider. */
static bool check_providers(const struct facts *facts, struct findings *out, const char *variable)
{
    const struct program *program = facts->program;
    const char *list = env_value(program->env, variable);
    const struct strings providers = strings_split(out->arena, list, ",;");
    size_t absent = 0;

    if (facts->transport.ofi == USE_NO || text_starts(list, "^"))
        return false;
    for (size_t i = 0; i < providers.count; i++) {
        if (provider_is_absent(facts, providers.items[i]))
            absent++;
        else if (!text_starts(providers.items[i], "ofi_"))
            return false;
    }
    if (absent == 0 || (facts->transport.ofi < USE_FORCED && facts->step->nodes < 2))
        return false;

    const char *doubt = program->mpi.doubt;
    if (facts->transport.ofi < USE_FORCED)
        doubt = "it may fall back to a transport outside libfabric";
    else if (facts->step->nodes < 2)
        doubt = "on one node, shared memory may be enough";
    else if (strcasestr(list, "mlx"))
        doubt = "the mlx provider runs on UCX, which may use TCP";
    else if (!text_is(variable, transport_provider_variable(program)))
        doubt = "some releases may let I_MPI_OFI_PROVIDER replace it";
    report(facts, out, variable, list, doubt);
    return true;
}

static const char *ucx_doubt(const struct facts *facts, const char *variable)
{
    if (facts->transport.ucx < USE_FORCED)
        return "it may fall back to a transport outside UCX";
    if (!env_value(facts->program->env, variable))
        return "the setting is in a ucx.conf, whose sections may not apply here";
    return facts->program->mpi.doubt;
}

/* One match is enough: a list may name other nodes' devices too. */
static bool check_ucx_devices(const struct facts *facts, struct findings *out)
{
    const char *list = env_value(facts->program->parameters, "UCX_NET_DEVICES");

    if (!list || transport_ucx_lists_port(out->arena, list, facts->node))
        return false;
    out->wants |= WANT_NETWORK;
    if (!facts->node->interfaces_known ||
        transport_ucx_lists_any(out->arena, list, facts->node->interfaces))
        return false;

    struct finding *finding =
        report(facts, out, "UCX_NET_DEVICES", list, ucx_doubt(facts, "UCX_NET_DEVICES"));
    finding->found = say(out, "%s; %s", finding->found, interfaces_text(facts, out));
    if (strpbrk(list, "*?["))
        finding_doubt(finding, "UCX takes no patterns here up to 1.22, but a later one might");
    return true;
}

static void check_ucx(const struct facts *facts, struct findings *out)
{
    const char *tls = env_value(facts->program->parameters, "UCX_TLS");

    if (facts->transport.ucx == USE_NO || facts->step->nodes < 2 || check_ucx_devices(facts, out))
        return;
    if (node_active(facts->node) || !transport_ucx_only_verbs(out->arena, tls))
        return;

    struct finding *finding = report(facts, out, "UCX_TLS", tls, ucx_doubt(facts, "UCX_TLS"));
    if (strstr(tls, "cuda"))
        finding_doubt(finding, "NVLink may reach the other nodes");
}

/* NCCL: "^" inverts the list, "=" asks for whole names, otherwise prefixes; ":N" picks a port. */
static bool nccl_selects(const struct findings *out, const char *list, const char *name,
                         const char *port)
{
    const bool inverted = list[0] == '^';
    const bool exact = list[inverted] == '=';
    const struct strings items = strings_split(out->arena, list + inverted + exact, ",");
    bool listed = items.count == 0;

    for (size_t i = 0; i < items.count; i++) {
        const struct strings parts = strings_fields(out->arena, items.items[i], ":");
        listed |= (exact ? text_is(name, parts.items[0]) : text_starts(name, parts.items[0])) &&
                  (!port || parts.count < 2 || !*parts.items[1] || text_is(parts.items[1], port));
    }
    return listed != inverted;
}

static void check_nccl_interfaces(const struct facts *facts, struct findings *out)
{
    const char *list = env_value(facts->program->env, "NCCL_SOCKET_IFNAME");

    if (!list)
        return;
    out->wants |= WANT_NETWORK;
    if (!facts->node->interfaces_known)
        return;
    for (size_t i = 0; i < facts->node->interfaces.count; i++)
        if (nccl_selects(out, list, facts->node->interfaces.items[i], NULL))
            return;

    struct finding *finding =
        report(facts, out, "NCCL_SOCKET_IFNAME", list, "the program may not use its NCCL");
    finding->found = interfaces_text(facts, out);
    finding->result = "NCCL would fail with \"no socket interface found\"";
}

static void check_nccl_adapters(const struct facts *facts, struct findings *out)
{
    const char *list = env_value(facts->program->env, "NCCL_IB_HCA");

    if (!list || facts->step->nodes < 2 ||
        text_is(env_get(facts->program->env, "NCCL_IB_DISABLE"), "1"))
        return;
    for (size_t i = 0; i < facts->node->adapter_count; i++) {
        const struct adapter *adapter = &facts->node->adapters[i];
        for (size_t j = 0; j < adapter->port_count; j++)
            if (adapter->ports[j].active &&
                nccl_selects(out, list, adapter->name, adapter->ports[j].number))
                return;
    }
    report(facts, out, "NCCL_IB_HCA", list, "NCCL can fall back to sockets")->result =
        "NCCL would use sockets here, which is far slower and may not match the other nodes";
}

static void check_cray_gpu_transport(const struct facts *facts, struct findings *out)
{
    const struct program *program = facts->program;

    if (!text_is(env_get(program->env, "MPICH_GPU_SUPPORT_ENABLED"), "1") ||
        program->cray_gpu_transport)
        return;

    struct finding *finding = finding_add(
        out, ACTION_WARN, "MPICH_GPU_SUPPORT_ENABLED=1, but %s links no libmpi_gtl library",
        program->name);
    finding->found = say(out, "%s (%s)", program->mpi.name, program->mpi.path);
    finding->result = "MPI_Init would abort with \"GTL library is not linked\"";
    finding->cure =
        "relink with the craype-accel module loaded, or unset MPICH_GPU_SUPPORT_ENABLED";
    finding_doubt(finding, "the program may load the library itself");
}

static void check_fabric_absent(const struct facts *facts, struct findings *out)
{
    const struct program *program = facts->program;
    const bool starts_mpi = program_starts_mpi(program);

    if (starts_mpi && program->mpi.family == MPI_CRAY)
        check_cray_gpu_transport(facts, out);
    if (program->nccl)
        check_nccl_interfaces(facts, out);
    /* The rest rests on knowing what the node lacks. */
    if (!facts->node->adapters_complete)
        return;
    if (starts_mpi && program->mpi.family == MPI_INTEL)
        check_intel_fabric(facts, out);
    /* Intel MPI 2021 needs a provider that both variables allow. */
    if (program->mpi.family != MPI_INTEL || !check_providers(facts, out, "I_MPI_OFI_PROVIDER"))
        check_providers(facts, out, "FI_PROVIDER");
    check_ucx(facts, out);
    if (program->nccl)
        check_nccl_adapters(facts, out);
}

const struct check fabric_absent_check = {
    .id = "fabric-absent",
    .run = check_fabric_absent,
    .summary = "The job demands a fabric or device that this node lacks.",
    .when =
        "Nothing that I_MPI_FABRICS, I_MPI_OFI_PROVIDER, FI_PROVIDER, UCX_TLS, UCX_NET_DEVICES, "
        "NCCL_SOCKET_IFNAME or NCCL_IB_HCA names is present and up, by that library's own matching "
        "rules. Also: Cray MPICH has GPU support on without its transport library.",
    .action = "Refuses, naming the node, if there is provably no fallback. Otherwise warns, as it "
              "always does for NCCL and Cray.",
    .cure = "Change the variable, or keep the step off that node.",
    .evidence = "Real UCX and libfabric. Stand-ins for Intel MPI before 2019, NCCL and Cray.",
};
