/* Writes the template of hpccheck-findings(7) from the table of checks, so they cannot differ. */
#include <stdio.h>
#include <stdlib.h>

#include "output/notices.h"
#include "rules/check.h"

static const char head[] =
    ".TH HPCCHECK\\-FINDINGS 7 @date@ \"hpccheck @version@\"\n"
    ".SH NAME\n"
    "hpccheck\\-findings \\- what hpccheck looks for in a job step, and what it does\n"
    ".SH DESCRIPTION\n"
    "hpccheck is a Slurm plugin,\n"
    ".BR spank_hpccheck (8),\n"
    "that checks each job step for faults that make parallel programs fail.\n"
    "Each kind of fault is a finding, and each message names its ID in square brackets.\n"
    "Look that ID up here, or run \\fBhpccheck explain \\fIID\\fR to print the same entry.\n"
    "An ID never changes once released.\n"
    ".PP\n"
    "An entry says when the finding appears, what hpccheck does about it,\n"
    "how to cure the fault, and what the rule was tested on.\n"
    "The actions are those of the default mode, enforce.\n"
    "A site can change them; see\n"
    ".BR hpccheck.conf (5).\n"
    "To leave one finding out of a launch, give srun \\fB\\-\\-hpccheck=skip=\\fIID\\fR.\n"
    ".PP\n"
    "Three rules hold for every finding.\n"
    "If a fault is likely but not certain, hpccheck warns instead of refusing.\n"
    "If it knows too little about a step, the step goes ahead.\n"
    "If it finds the program only while the step runs, as it does behind mpirun,\n"
    "a container or most scripts, it can only warn,\n"
    "and does so once MPI has started or the program has failed.\n";

static const char terms[] =
    ".SH TERMS\n"
    ".TP\n"
    ".B PMI type\n"
    "The value of srun's \\-\\-mpi, usually pmix, pmi2 or none.\n"
    "PMI is the protocol by which the tasks of an MPI program find each other through Slurm.\n"
    ".TP\n"
    ".B task farm\n"
    "A step whose tasks are meant as separate runs, and not as one MPI job.\n"
    "You declare one with \\-\\-mpi=none.\n"
    "Without that, hpccheck looks for a sign of a farm, such as tasks that get different\n"
    "arguments or input files, or a command that uses SLURM_PROCID.\n"
    ".TP\n"
    ".B report\n"
    "What srun \\-\\-hpccheck prints: all that hpccheck sees, and the result of every check.\n"
    ".TP\n"
    ".B RDMA, verbs\n"
    "RDMA lets a network adapter read and write a program's memory directly,\n"
    "as InfiniBand and Omni\\-Path adapters do.\n"
    "Verbs is the basic programming interface for it.\n"
    ".TP\n"
    ".B UCX, libfabric, PSM2\n"
    "Libraries through which an MPI uses the network.\n"
    "PSM2 is the one for Omni\\-Path, and an endpoint is a process's connection to it.\n"
    ".TP\n"
    ".B rail\n"
    "One of the adapter ports over which PSM2 spreads a task's traffic.\n"
    ".TP\n"
    ".B MTT\n"
    "The memory translation table of an older Mellanox adapter.\n"
    "Its size caps the memory that all processes on the node can register for RDMA.\n"
    ".TP\n"
    ".B PML, BTL, MTL\n"
    "Kinds of component in Open MPI.\n"
    "The PML handles messages, and sends them through BTLs (such as tcp),\n"
    "through one MTL (such as psm2), or through UCX.\n"
    ".TP\n"
    ".B conduit, spawner\n"
    "In the communication library GASNet, the conduit is the code for one kind of network,\n"
    "and the spawner is the way in which the ranks are started.\n"
    ".TP\n"
    ".B stand\\-in\n"
    "A small test program or library that looks like the real one to hpccheck.\n"
    "A test with it shows that the rule fires, but not that the real software fails.\n"
    ".TP\n"
    ".B constructed node\n"
    "A made\\-up copy of a node's /sys, which takes the place of real hardware in a test.\n";

static const char before_notices[] =
    ".SH OTHER MESSAGES\n"
    "These IDs are about hpccheck itself.\n"
    "They are not findings, so a job cannot skip them and a site cannot give them an action.\n";

static const char tail[] = ".SH SEE ALSO\n"
                           ".BR hpccheck (1),\n"
                           ".BR hpccheck.conf (5),\n"
                           ".BR spank_hpccheck (8)\n";

/* Text that roff must take literally. A newline in it starts another indented paragraph. */
static void put_text(const char *text)
{
    if (*text == '.' || *text == '\'')
        (void)fputs("\\&", stdout);
    for (; *text; text++) {
        if (*text == '\n')
            (void)fputs("\n.IP\n\\&", stdout);
        else if (*text == '\\')
            (void)fputs("\\e", stdout);
        else if (*text == '-')
            (void)fputs("\\-", stdout);
        else
            putchar(*text);
    }
    putchar('\n');
}

static void put_field(const char *label, const char *text)
{
    printf(".TP 10\n.B %s\n", label);
    put_text(text);
}

static void put_entry(const struct check *check)
{
    (void)fputs(".SS ", stdout);
    put_text(check->id);
    put_text(check->summary);
    put_field("When", check->when);
    put_field("Action", check->action);
    put_field("Cure", check->cure);
    put_field("Evidence", check->evidence);
}

int main(void)
{
    (void)fputs(head, stdout);
    (void)fputs(terms, stdout);
    (void)fputs(".SH FINDINGS\n", stdout);
    for (enum check_id id = 0; id < CHECK_COUNT; id++)
        put_entry(checks[id]);
    (void)fputs(before_notices, stdout);
    for (size_t i = 0; i < NOTICE_COUNT; i++)
        put_entry(&notices[i]);
    (void)fputs(tail, stdout);
    return fflush(stdout) != 0 || ferror(stdout) ? EXIT_FAILURE : EXIT_SUCCESS;
}
