#include "base/quote.h"
#include "checks/check.h"
#include "node/isolated.h"
#include "node/node.h"
#include "runtime/mpi.h"
#include "runtime/program.h"
#include "runtime/transport.h"
#include "slurm/step.h"

static void check_tcp_interface(const struct facts *facts, struct findings *out)
{
    const struct parameter exclusion = facts->transport->tcp_exclusion;
    const struct isolated_interfaces *isolated = facts->node->isolated;
    struct strings names = {0};
    struct strings descriptions = {0};

    if (!exclusion.name || facts->step->nodes < 2)
        return;
    out->wants |= WANT_ISOLATED_INTERFACES;
    if (!isolated || isolated->count == 0)
        return;
    for (size_t i = 0; i < isolated->count; i++) {
        const struct isolated_interface *interface = &isolated->items[i];
        strings_add(out->arena, &names, interface->name);
        strings_add(out->arena, &descriptions,
                    say(out, "%s (%s) %s", interface->name, interface->address, interface->reason));
    }

    struct finding *finding =
        finding_add(out, ACTION_WARN, "%s sends over %s on %s, which reach%s no other node",
                    facts->program->mpi->name, strings_join(out->arena, names, " and "),
                    facts_node_name(facts), names.count == 1 ? "es" : "");
    const char *list = say(out, "%s,%s", exclusion.value, strings_join(out->arena, names, ","));

    finding->found = say(out, "it uses TCP on every interface that is up, and %s",
                         strings_join(out->arena, descriptions, "; "));
    finding->result = "the ranks are likely to hang in their first exchanges between nodes";
    finding->cure = say(out, "export %s=%s", exclusion.name, quote_word(out->arena, list));
    finding->about_node = true;
    /* Each interface is paired with one of the peer's, and one that is left over stays unused. */
    finding->needs_second_node = true;
    finding_doubt(finding, "this does no harm if no other node of the job has such an interface");
}

const struct check tcp_interface_check = {
    .id = "tcp-interface",
    .run = check_tcp_interface,
    .summary = "MPI over TCP would use an interface that reaches no other node.",
    .when = "Open MPI will use TCP between nodes, with no list of interfaces set. Two nodes each "
            "have an address on a bridge for their own containers or guests (docker0, virbr0), on "
            "a link with no carrier, or on a management controller's USB link.",
    .action = "Warns, once for the step.",
    .cure = "Add the interface to btl_tcp_if_exclude.",
    .evidence = "Real Open MPI 3.1, 4.1 and 5.0 between network namespaces. A constructed sysfs "
                "tree for the USB link.",
};
