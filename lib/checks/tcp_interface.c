
#include <string.h>

#include "base/env.h"
#include "base/quote.h"
#include "command/outline.h"
#include "node/isolated.h"
#include "node/node.h"
#include "program/mpi.h"
#include "program/program.h"
#include "program/transport.h"
#include "rules/check.h"
#include "rules/printed.h"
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
    finding->result =
        result_is(out, "the ranks are likely to hang in their first exchanges between nodes");
    finding_cure(out, finding,
                 say(out, "export %s=%s", exclusion.name, quote_word(out->arena, list)));
    /* Each interface is paired with one of the peer's, and one that is left over stays unused. */
    finding_doubt(finding, "this does no harm if no other node of the job has such an interface");
}

/* The line that shows a bad btl_tcp_if_include. If mpirun has lost that one, the setting itself and
 * the line of the failure will do. */
static const struct printed_line *sign_of_absent_interface(const struct facts *facts,
                                                           struct findings *out)
{
    const struct printed_line *line = printed_line_of(facts, out);

    if (line || !facts->printed->is_garbled || facts->printed->names_cause)
        return line && strstr(line->phrase, "btl_tcp_if_include") ? line : NULL;
    out->wants |= WANT_SCRIPT | WANT_NETWORK;

    const char *value = outline_setting(facts->script, "btl_tcp_if_include");
    if (!value)
        value = env_value(facts->step->env, "OMPI_MCA_btl_tcp_if_include");
    return value && !strpbrk(value, "$/,") && !strings_has(facts->node->interfaces, value)
               ? facts->printed->lines[0]
               : NULL;
}

static void name_the_interfaces(const struct facts *facts, struct findings *out)
{
    const struct printed_line *line =
        printed_is_live(facts) ? sign_of_absent_interface(facts, out) : NULL;
    struct strings names = {0};

    if (!line)
        return;
    out->wants |= WANT_NETWORK;
    for (size_t i = 0; i < facts->node->interfaces.count; i++)
        if (!text_is(facts->node->interfaces.items[i], "lo"))
            strings_add(out->arena, &names, facts->node->interfaces.items[i]);
    if (names.count == 0)
        return;

    struct finding *finding = printed_finding_add(line, out);
    finding->title =
        say(out, "btl_tcp_if_include names an interface that the node does not have; %s has %s",
            facts_node_name(facts), strings_join(out->arena, names, ", "));
    finding_cure(out, finding,
                 names.count == 1
                     ? say(out, "export OMPI_MCA_btl_tcp_if_include=%s",
                           quote_word(out->arena, names.items[0]))
                     : "set OMPI_MCA_btl_tcp_if_include to the one of those that joins the nodes");
    finding_cure(out, finding, "unset OMPI_MCA_btl_tcp_if_include");
}

const struct check tcp_interface_check = {
    .id = "tcp-interface",
    .run = check_tcp_interface,
    .after_output = name_the_interfaces,
    .speaks = SPEAKS_ON_EVIDENCE,
    .symptom = SYMPTOM_NO_CONNECTION,
    .scope = SCOPE_NODE,
    .summary = "MPI over TCP would use an interface that reaches no other node.",
    .when = "Unless it is given a list, Open MPI sends TCP traffic over every network interface "
            "that is up. The ranks hang if two nodes try to talk through interfaces that reach no "
            "other node.\n"
            "This finding appears if Open MPI will use TCP between nodes with no list of "
            "interfaces set, and a node has an address on such an interface. That is a bridge for "
            "the node's own containers or virtual machines (docker0, virbr0), a link with no "
            "carrier, or the USB link to a management controller.",
    .action = "One such interface alone does no harm, and hpccheck watches only the step's first "
              "node. So it warns, once, when a connection there has gone astray, or when a rank "
              "has failed or has run for 8 seconds with no connection to another node.",
    .cure = "Add the interface to Open MPI's btl_tcp_if_exclude. The message gives the command.",
    .evidence = "This was tested with real Open MPI 3.1, 4.1 and 5.0 between network namespaces. "
                "The USB link was tested on a constructed node.",
};
