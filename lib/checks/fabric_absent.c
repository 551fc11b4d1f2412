#include <string.h>

#include "checks/fabric.h"
#include "runtime/mpich.h"
#include "runtime/ucx_parameters.h"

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

static const char *unset_cure(const struct facts *facts, const struct findings *out,
                              const char *variable)
{
    if (fabric_wrapper_decides(facts, variable))
        return say(out, "put `env -u %s` just before %s", variable, facts->program->name);
    return say(out, "unset %s", variable);
}

/* A move to PSM2 replaces the MPI's choice of fabric, so it mends that fault as well. */
static const char *omnipath_cure(const struct findings *out, const char *variable)
{
    for (size_t i = 0; i < out->count; i++)
        if (out->items[i]->id == CHECK_VERBS_ON_OMNIPATH &&
            strstr(out->items[i]->cure, say(out, " %s=", variable)))
            return out->items[i]->cure;
    return NULL;
}

static void set_cure(const struct facts *facts, const struct findings *out, struct finding *finding,
                     const char *command)
{
    const char *node = facts->step->node_name;

    finding->cure = say(out, "%s; or name what is there%s", command,
                        node ? say(out, "; or use --exclude=%s", node) : "");
}

/* `doubt` is NULL if the runtime provably has no other way. */
static struct finding *report(const struct facts *facts, struct findings *out, const char *variable,
                              const char *value, const char *doubt)
{
    const char *shared_cure = omnipath_cure(out, variable);
    struct finding *finding =
        finding_add(out, ACTION_REFUSE, "%s=%s asks for what %s does not have", variable, value,
                    facts_node_name(facts));

    finding->found = adapters_text(facts, out);
    finding->result = "MPI_Init would fail on this node, and the other ranks wait for it";
    if (shared_cure)
        finding->cure = shared_cure;
    else
        set_cure(facts, out, finding, unset_cure(facts, out, variable));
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
    else if (!fabric_is_needed(facts) && text_starts(fabrics, "shm:"))
        doubt = "within a node, shared memory may be enough";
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
    /* A later generation of Omni-Path may come with a driver that we do not know. */
    if (text_is_folded(provider, "opx") && node_active_of(facts->node, ADAPTER_OTHER))
        return false;
    if (text_among_folded(provider, "psm2 opx"))
        return !node_active_of(facts->node, ADAPTER_HFI1);
    return text_is_folded(provider, "efa") && !node_active_of(facts->node, ADAPTER_UNEXAMINED);
}

/* libfabric takes exact names in any case. In "verbs;ofi_rxm", the first is the core provider. */
static bool names_only_absent_providers(const struct facts *facts, const struct findings *out,
                                        const char *variable)
{
    const char *list = env_value(facts->program->env, variable);
    const struct strings providers = strings_split(out->arena, list, ",;");
    size_t absent = 0;

    for (size_t i = 0; i < providers.count; i++) {
        if (provider_is_absent(facts, providers.items[i]))
            absent++;
        else if (!text_starts(providers.items[i], "ofi_"))
            return false;
    }
    return absent > 0;
}

static const char *provider_doubt(const struct facts *facts, const char *variable, const char *list)
{
    if (facts->transport.ofi < USE_FORCED)
        return "it may fall back to a transport outside libfabric";
    if (!fabric_is_needed(facts))
        return "within a node, shared memory may be enough";
    if (strcasestr(list, "mlx"))
        return "the mlx provider runs on UCX, which may use TCP";
    if (!text_is(variable, transport_provider_variable(facts->program)))
        return "some releases may let I_MPI_OFI_PROVIDER replace it";
    return facts->program->mpi.doubt;
}

/* Intel MPI 2021 needs a provider that both variables allow. */
static void check_providers(const struct facts *facts, struct findings *out)
{
    const char *first = transport_provider_variable(facts->program);

    if (!first || facts->transport.ofi == USE_NO ||
        (facts->transport.ofi < USE_FORCED && !fabric_is_needed(facts)))
        return;
    const bool first_fails = names_only_absent_providers(facts, out, first);
    const bool second_fails =
        !text_is(first, "FI_PROVIDER") && names_only_absent_providers(facts, out, "FI_PROVIDER");
    if (!first_fails && !second_fails)
        return;

    const char *variable = first_fails ? first : "FI_PROVIDER";
    const char *list = env_value(facts->program->env, variable);
    struct finding *finding =
        report(facts, out, variable, list, provider_doubt(facts, variable, list));
    if (first_fails && second_fails)
        set_cure(facts, out, finding,
                 say(out, "%s; %s", unset_cure(facts, out, first),
                     unset_cure(facts, out, "FI_PROVIDER")));
}

static const char *ucx_doubt(const struct facts *facts, struct parameter parameter)
{
    if (facts->transport.ucx < USE_FORCED)
        return "it may fall back to a transport outside UCX";
    if (!env_value(facts->program->env, parameter.name))
        return "the setting is in a ucx.conf, whose sections may not apply here";
    if (facts->transport.connects_lazily)
        return "a program that sends nothing between nodes would run";
    return facts->program->mpi.doubt;
}

/* Unsetting does nothing to a ucx.conf, and may uncover another spelling. */
static const char *ucx_cure(const struct facts *facts, const struct findings *out,
                            struct parameter parameter)
{
    const char *setting = say(out, "%s=all", parameter.name);

    if (ucx_is_only_source(facts->program, parameter))
        return unset_cure(facts, out, parameter.name);
    return fabric_export_cure(facts, out, strings_of(out->arena, &setting, 1));
}

static struct finding *report_ucx(const struct facts *facts, struct findings *out,
                                  struct parameter parameter)
{
    struct finding *finding =
        report(facts, out, parameter.name, parameter.value, ucx_doubt(facts, parameter));

    set_cure(facts, out, finding, ucx_cure(facts, out, parameter));
    if (facts->transport.connects_lazily)
        finding->result = "the first message to another node would fail";
    return finding;
}

/* One match is enough: a list may name other nodes' devices too. */
static bool names_no_device(const struct facts *facts, struct findings *out, const char *list)
{
    if (!list || ucx_lists_port(out->arena, list, facts->node))
        return false;
    out->wants |= WANT_NETWORK;
    return facts->node->interfaces_known &&
           !ucx_lists_any(out->arena, list, facts->node->interfaces);
}

static void check_ucx(const struct facts *facts, struct findings *out)
{
    if (facts->transport.ucx == USE_NO || !fabric_is_needed(facts))
        return;

    const struct parameter devices = ucx_parameter(out->arena, facts->program, "UCX_NET_DEVICES");
    const struct parameter tls = ucx_parameter(out->arena, facts->program, "UCX_TLS");
    const bool no_transport = !node_active(facts->node) && !text_starts(tls.value, "^") &&
                              ucx_allows_only_verbs(out->arena, tls.value);
    struct finding *finding = NULL;

    if (names_no_device(facts, out, devices.value)) {
        finding = report_ucx(facts, out, devices);
        finding->found = say(out, "%s; %s", finding->found, interfaces_text(facts, out));
        if (strpbrk(devices.value, "*?"))
            finding_doubt(finding, "UCX takes no patterns here up to 1.22, but a later one might");
        if (no_transport)
            set_cure(facts, out, finding,
                     say(out, "%s; %s", ucx_cure(facts, out, devices), ucx_cure(facts, out, tls)));
    } else if (no_transport) {
        finding = report_ucx(facts, out, tls);
    }
    if (finding && tls.value && !text_starts(tls.value, "^") && strstr(tls.value, "cuda"))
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
    const struct parameter enabled = mpich_parameter(out->arena, program, "GPU_SUPPORT_ENABLED");

    if (!text_is(enabled.value, "1") || program->cray_gpu_transport)
        return;

    struct finding *finding = finding_add(
        out, ACTION_WARN, "%s=1, but %s links no libmpi_gtl library", enabled.name, program->name);
    finding->found = say(out, "%s (%s)", program->mpi.name, program->mpi.path);
    finding->result = "MPI_Init would abort with \"GTL library is not linked\"";
    finding->cure = say(out, "relink with the craype-accel module loaded; or %s",
                        unset_cure(facts, out, enabled.name));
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
    check_providers(facts, out);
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
    .action =
        "Refuses, naming the node, if there is provably no fallback. Otherwise warns, as it "
        "always does for NCCL, Cray, and Open MPI over UCX, which connects only when it must.",
    .cure = "Change the variable, or keep the step off that node.",
    .evidence = "Real UCX and libfabric. Stand-ins for Intel MPI before 2019, NCCL and Cray.",
};
