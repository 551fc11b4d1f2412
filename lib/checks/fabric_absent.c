#include <string.h>

#include "base/env.h"
#include "checks/absent_component.h"
#include "command/command.h"
#include "node/node.h"
#include "program/libraries.h"
#include "program/mpi.h"
#include "program/program.h"
#include "program/runtime.h"
#include "program/transport.h"
#include "rules/cure.h"
#include "rules/fabric.h"
#include "runtime/gasnet.h"
#include "runtime/libfabric.h"
#include "runtime/mpich.h"
#include "runtime/nccl.h"
#include "runtime/psm2.h"
#include "runtime/ucx.h"
#include "slurm/step.h"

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
    if (command_overrides(facts->program->command, variable))
        return cure_env_before_program(facts, out, say(out, "-u %s", variable));
    return say(out, "unset %s", variable);
}

/* A move to PSM2 may replace the MPI's choice of fabric, and then it mends that fault as well. */
static const char *omnipath_cure(const struct facts *facts, const struct findings *out,
                                 const char *variable)
{
    const struct strings settings = transport_omnipath_settings(out->arena, facts->program, "psm2");

    return fabric_is_verbs_on_omnipath(facts) &&
                   !text_is_folded(facts->program->gasnet->conduit, "ibv") &&
                   env_get(settings, variable)
               ? fabric_omnipath_cure(facts, out)
               : NULL;
}

/* It replaces any cure that the finding has. */
static void set_cure(const struct facts *facts, const struct findings *out, struct finding *finding,
                     const char *removal)
{
    finding->cure_count = 0;
    finding_cure(out, finding, removal);
    finding_cure(out, finding, say(out, "name only what %s has", facts_node_name(facts)));
}

/* `doubt` is NULL if the runtime provably has no other way. */
static struct finding *report(const struct facts *facts, struct findings *out, const char *variable,
                              const char *value, const char *doubt)
{
    const char *shared_cure = omnipath_cure(facts, out, variable);
    struct finding *finding =
        finding_add(out, ACTION_REFUSE, "%s=%s asks for what %s does not have", variable, value,
                    facts_node_name(facts));

    finding->found = adapters_text(facts, out);
    finding->result =
        result_would(out, "the ranks on this node", "abort, leaving the others to wait for them");
    if (shared_cure)
        finding_cure(out, finding, shared_cure);
    else
        set_cure(facts, out, finding, unset_cure(facts, out, variable));
    finding->scope = SCOPE_NODE;
    finding_doubt(finding, doubt);
    return finding;
}

static const char *legacy_fabric_doubt(const struct facts *facts,
                                       const struct legacy_fabric *fabric)
{
    if (fabric->falls_back != TRI_NO)
        return "I_MPI_FALLBACK is not off, so it may fall back to TCP";
    if (!fabric_is_needed(facts) && text_starts(fabric->setting.value, "shm:"))
        return "within a node, shared memory may be enough";
    if (facts->program->mpi->dropped_legacy_fabrics == TRI_UNKNOWN)
        return "its version is unknown, and Intel MPI 2019 and later ignore this setting";
    if (node_active(facts->node))
        return "DAPL may have been built to read another file";
    return facts->program->mpi->doubt;
}

static void check_legacy_fabric(const struct facts *facts, struct findings *out)
{
    const struct legacy_fabric *fabric = &facts->transport->legacy_fabric;

    if (!fabric->name)
        return;
    out->wants |= WANT_NETWORK;
    const bool unconfigured = text_is_folded(fabric->name, "dapl") &&
                              facts->node->dapl_configured == TRI_NO &&
                              !program_variable(facts->program, "DAT_OVERRIDE");
    if (node_active(facts->node) && !unconfigured)
        return;

    struct finding *finding = report(facts, out, fabric->setting.name, fabric->setting.value,
                                     legacy_fabric_doubt(facts, fabric));
    if (node_active(facts->node))
        finding->found = "it has no /etc/dat.conf";
    finding->result = result_would(
        out, "the ranks", say(out, "abort with \"%s fabric is not available\"", fabric->name));
}

/* Providers that need hardware; psm3 and ucx can run over sockets. */
static bool provider_is_absent(const struct facts *facts, const char *provider)
{
    if (text_among_folded(provider, "verbs mlx"))
        return !node_active(facts->node);
    if (text_is_folded(provider, "psm2") && !psm2_uses_adapter(facts->program))
        return false;
    /* A later generation of Omni-Path may come with a driver that we do not know. */
    if (text_is_folded(provider, "opx") && (node_active_of(facts->node, ADAPTER_LATER_OMNIPATH) ||
                                            node_active_of(facts->node, ADAPTER_OTHER)))
        return false;
    if (text_among_folded(provider, "psm2 opx"))
        return !node_active_of(facts->node, ADAPTER_HFI1);
    return text_is_folded(provider, "efa") && !node_active_of(facts->node, ADAPTER_UNEXAMINED);
}

/* libfabric takes exact names in any case. In "verbs;ofi_rxm", the first is the core provider. */
static bool names_only_absent_providers(const struct facts *facts, const struct findings *out,
                                        const char *variable)
{
    const char *list = program_variable(facts->program, variable);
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
    if (facts->transport->ofi < USE_FORCED)
        return "it may fall back to a transport outside libfabric";
    if (!fabric_is_needed(facts))
        return "within a node, shared memory may be enough";
    if (strcasestr(list, "mlx"))
        return "the mlx provider runs on UCX, which may use TCP";
    if (!text_is(variable, libfabric_provider_variable(facts->program)))
        return "some releases may let I_MPI_OFI_PROVIDER replace it";
    return facts->program->mpi->doubt;
}

/* Intel MPI 2021 needs a provider that both variables allow. */
static void check_providers(const struct facts *facts, struct findings *out)
{
    const char *first = libfabric_provider_variable(facts->program);

    if (!first || facts->transport->ofi == USE_NO ||
        (facts->transport->ofi < USE_FORCED && !fabric_is_needed(facts)))
        return;
    const bool first_fails = names_only_absent_providers(facts, out, first);
    const bool second_fails =
        !text_is(first, "FI_PROVIDER") && names_only_absent_providers(facts, out, "FI_PROVIDER");
    if (!first_fails && !second_fails)
        return;

    const char *variable = first_fails ? first : "FI_PROVIDER";
    const char *list = program_variable(facts->program, variable);
    struct finding *finding =
        report(facts, out, variable, list, provider_doubt(facts, variable, list));
    if (first_fails && second_fails)
        set_cure(
            facts, out, finding,
            cure_both(out, unset_cure(facts, out, first), unset_cure(facts, out, "FI_PROVIDER")));
}

static const char *ucx_doubt(const struct facts *facts, struct parameter parameter)
{
    if (facts->transport->ucx < USE_FORCED)
        return "it may fall back to a transport outside UCX";
    if (!program_variable(facts->program, parameter.name))
        return "the setting is in a ucx.conf, whose sections may not apply here";
    if (facts->transport->connects_lazily)
        return "a program that sends nothing between nodes would run";
    return facts->program->mpi->doubt;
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
    if (facts->transport->connects_lazily)
        finding->result = result_would(out, "the first message to another node", "fail");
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
    if (facts->transport->ucx == USE_NO || !fabric_is_needed(facts))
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
                     cure_both(out, ucx_cure(facts, out, devices), ucx_cure(facts, out, tls)));
    } else if (no_transport) {
        finding = report_ucx(facts, out, tls);
    }
    if (finding && tls.value && !text_starts(tls.value, "^") && strstr(tls.value, "cuda"))
        finding_doubt(finding, "NVLink may reach the other nodes");
}

static void check_nccl_interfaces(const struct facts *facts, struct findings *out)
{
    const char *list = program_variable(facts->program, "NCCL_SOCKET_IFNAME");

    /* NCCL ignores a value of one character. With NCCL_COMM_ID, it starts on the interface that
     * leads to that address. */
    if (!list || !list[1] || program_variable(facts->program, "NCCL_COMM_ID"))
        return;
    out->wants |= WANT_NETWORK;
    if (!facts->node->interfaces_known)
        return;
    for (size_t i = 0; i < facts->node->interfaces.count; i++)
        if (nccl_selects(out->arena, list, facts->node->interfaces.items[i], NULL))
            return;

    struct finding *finding =
        report(facts, out, "NCCL_SOCKET_IFNAME", list, "the program may not use its NCCL");
    finding->found = interfaces_text(facts, out);
    finding->result = result_would(out, "NCCL", "fail with \"no socket interface found\"");
}

static void check_nccl_adapters(const struct facts *facts, struct findings *out)
{
    const char *list = program_variable(facts->program, "NCCL_IB_HCA");

    if (!list || facts->step->nodes < 2 || !nccl_uses_adapters(facts->program))
        return;
    for (size_t i = 0; i < facts->node->adapter_count; i++) {
        const struct adapter *adapter = &facts->node->adapters[i];
        for (size_t j = 0; j < adapter->port_count; j++)
            if (adapter->ports[j].active &&
                nccl_selects(out->arena, list, adapter->name, adapter->ports[j].number))
                return;
    }
    report(facts, out, "NCCL_IB_HCA", list, "NCCL can fall back to sockets")->result = result_would(
        out, "NCCL", "use sockets here, which is far slower and may not match the other nodes");
}

static void check_gpu_transport(const struct facts *facts, struct findings *out)
{
    const struct program *program = facts->program;
    const struct parameter enabled =
        mpich_parameter(out->arena, program, program->mpi->runtime->gpu_control_variable);

    if (!text_is(enabled.value, "1") || program->mpi->links_gpu_transport)
        return;

    struct finding *finding =
        finding_add(out, ACTION_WARN, "%s=1, but %s links no libmpi_gtl library", enabled.name,
                    program_name(program));
    finding->found = say(out, "%s (%s)", program->mpi->name, program->mpi->path);
    finding->result = result_would(out, "the ranks", "abort with \"GTL library is not linked\"");
    finding_cure(out, finding, "relink with the craype-accel module loaded");
    finding_cure(out, finding, unset_cure(facts, out, enabled.name));
    finding_doubt(finding, "the program may load the library itself");
}

static void check_fabric_absent(const struct facts *facts, struct findings *out)
{
    const struct program *program = facts->program;

    if (program_starts_mpi(program) && program->mpi->runtime->gpu_control_variable)
        check_gpu_transport(facts, out);
    if (program->libraries->nccl)
        check_nccl_interfaces(facts, out);
    check_absent_component(facts, out);
    /* The rest rests on knowing what the node lacks. */
    if (!facts->node->adapters_complete)
        return;
    check_legacy_fabric(facts, out);
    check_providers(facts, out);
    check_ucx(facts, out);
    if (program->libraries->nccl)
        check_nccl_adapters(facts, out);
}

const struct check fabric_absent_check = {
    .id = "fabric-absent",
    .run = check_fabric_absent,
    .summary = "The job asks for a network or device that this node lacks.",
    .when =
        "One of the job's variables names networks or devices, and none of them is present and up "
        "on this node. hpccheck reads I_MPI_FABRICS, I_MPI_OFI_PROVIDER, FI_PROVIDER, UCX_TLS, "
        "UCX_NET_DEVICES, NCCL_SOCKET_IFNAME and NCCL_IB_HCA, and matches the names as the library "
        "itself would.\n"
        "Open MPI moves data through components, which its pml, btl and osc settings choose. This "
        "finding also appears if one of those settings lists a component that this build lacks, or "
        "if pml allows only ucx on a node with neither an active RDMA port nor a GPU.\n"
        "Lastly, it appears if Cray MPICH has GPU support turned on, but the program is not linked "
        "with the GPU transport library (libmpi_gtl).",
    .action = "It refuses the step, and names the node, if the library certainly has nothing to "
              "fall back on. Otherwise it warns. It never refuses for NCCL or Cray MPICH. Nor does "
              "it for Open MPI over UCX, which connects only when it must, so that a program that "
              "sends nothing between nodes still runs.\n"
              "A missing component of Open MPI also gets only a warning. That comes at the launch "
              "if the fault is certain, and otherwise only after MPI_Init has failed.",
    .cure = "Unset the variable, or make it name something that the node has. Or keep the step off "
            "that node with --exclude. For Cray MPICH, link the program again with the "
            "craype-accel module loaded.",
    .evidence =
        "This was tested with real UCX, libfabric and Open MPI, and NCCL_SOCKET_IFNAME with real "
        "NCCL. Intel MPI before 2019, NCCL_IB_HCA and Cray MPICH were tested with stand-ins.",
};
