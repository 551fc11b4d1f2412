/* A runtime is a library that a parallel program runs on: an MPI, GASNet, UCX and so on.
 * Each has one file in lib/runtime/, with one descriptor. Whatever does not apply stays zero. */
#ifndef HPCCHECK_RUNTIME_H
#define HPCCHECK_RUNTIME_H

#include "base/text.h"
#include "program/failure_text.h"
#include "program/parameters.h"
#include "program/pmi_client.h"

struct command;
struct object;
struct program;
struct python_call;
struct session_directory;
struct transport_choice;

/* Every runtime. X(name) stands for name_runtime in lib/runtime/name.c. Messages name a program's
 * runtimes in this order. Its MPI is described first and the rest in this order, so a runtime comes
 * after those whose facts it needs. */
#define FOR_EACH_RUNTIME(X)                                                                        \
    X(gasnet)                                                                                      \
    X(openmpi)                                                                                     \
    X(intel)                                                                                       \
    X(cray)                                                                                        \
    X(mvapich2)                                                                                    \
    X(mvapich)                                                                                     \
    X(mpich)                                                                                       \
    X(torch)                                                                                       \
    X(nccl)                                                                                        \
    X(psm2)                                                                                        \
    X(verbs)                                                                                       \
    X(libfabric)                                                                                   \
    X(ucx)                                                                                         \
    X(openmp)                                                                                      \
    X(pmix)                                                                                        \
    X(slurm)                                                                                       \
    X(glibc)

/* What a runtime that is no MPI may give a program. */
enum ability {
    /* It makes one job of the step's tasks, so the program is not serial. */
    JOINS_TASKS = 1 << 0,
    FINDS_PEERS_WITHOUT_PMI = 1 << 1,
    USES_DEV_SHM = 1 << 2,
    USES_FABRIC = 1 << 3,
    /* The program's MPI is there only for this runtime, which will not start it. */
    LEAVES_MPI_UNSTARTED = 1 << 4,
    ANY_ABILITY = -1,
};

/* How an MPI library is recognised. Any one of these is enough. Paths and sonames prove nothing:
 * libmpi.so.12 may be MPICH or Intel MPI. */
struct mpi_signature {
    /* Strings among its constants. */
    const char *marks[3];
    /* Symbols that it exports. */
    const char *symbols[2];
    /* No other MPI exports those, so a library that does need not be searched for marks. */
    bool symbols_are_conclusive;
    /* An MPI that is derived from another has that one's signature too, and so is tried first. */
    const struct runtime *derived_from;
    /* The MPI that it is derived from counts as this one if any library exports this symbol. */
    const char *companion_symbol;
};

/* Variables that some releases of a runtime no longer read. */
struct stale_variables {
    /* Separated by spaces. */
    const char *names;
    bool (*ignored_by)(const struct program *program);
    /* What to do instead. */
    const char *advice;
};

/* What an MPI's launcher gives the ranks that it starts. */
struct launch_traits {
    /* As in "... started it". */
    const char *name;
    enum pmi_type offers;
    /* The variables for the job's size and the rank, and for the same within one node. */
    const char *size_variable;
    const char *rank_variable;
    const char *local_size_variable;
    const char *local_rank_variable;
    /* Nothing that the srun step of its daemons prints reaches the user. */
    bool discards_daemon_output;
    /* If it binds ranks by default, the option that stops that; else NULL. */
    const char *unbind_option;
    /* Those of its names that a rank does not recognise if its client has server_variables. Such a
     * rank joins the job only if one of those variables is set. */
    const char *newer_launchers;
};

/* How /proc shows a launcher that waits for its peers before it starts any worker. The strings are
 * constants. */
struct rendezvous_signs {
    /* The TCP port at which they meet; 0 if unknown. */
    uint16_t port;
    /* The name that it gives its process once it has loaded. */
    const char *process_name;
    /* A variable that it gives each worker. */
    const char *worker_variable;
};

struct runtime {
    const char *name;
    /* The strings that describe() looks for, ending with NULL. */
    const char *const *marks;
    /* How the names of its tuning variables start, separated by spaces. */
    const char *variable_prefixes;
    /* Ends with a row that has no names. */
    const struct stale_variables *stale_variables;
    /* What it prints when it fails. */
    const struct failure_text *failures;

    /* The size of its own facts: `struct NAME`, which a program holds as program->NAME. */
    size_t facts_size;
    /* Reads program->files, and fills in the runtime's facts. For an MPI it is called only if the
     * program has that MPI; for any other runtime, always. */
    void (*describe)(struct arena *arena, struct program *program);
    /* Says what it will use between nodes. For an MPI it is called only if the MPI is started. */
    void (*choose_transport)(struct transport_choice *choice);
    /* For a runtime that is no MPI: its name in messages, or NULL if the program lacks it. */
    const char *(*label)(struct arena *arena, const struct program *program);
    /* For a runtime that is no MPI: its abilities in this program; 0 if the program lacks it. */
    unsigned (*abilities)(const struct program *program);

    /* If its launchers are written in Python: their scripts and modules, separated by spaces. */
    const char *python_launchers;
    /* Fills in its facts for a command or process that runs one of those. The program stays
     * unknown, since the launcher's workers may run anything. */
    void (*describe_python)(struct arena *arena, struct program *program,
                            const struct python_call *call);
    /* Whether the program is such a launcher, and one that waits for its peers. */
    bool (*find_rendezvous)(const struct program *program, struct rendezvous_signs *signs);

    /* The rest is for an MPI. */
    struct mpi_signature signature;
    /* The names of its mpirun, separated by spaces. */
    const char *launchers;
    /* The names of the daemons through which its mpirun starts ranks. */
    const char *daemons;
    struct launch_traits launch;
    /* Called for every program, since mpirun's daemons link no MPI library. */
    void (*describe_daemon)(struct program *program);
    /* If the command is its launcher or daemon: fills in all but the free space, and returns true.
     */
    bool (*find_session)(struct arena *arena, const struct command *command,
                         struct session_directory *session);
    /* Whether the object is one of its own helper libraries. */
    bool (*owns)(const struct object *object);

    /* If it loads its PMI library at run time: the variables that name the file and the protocol.
     */
    const char *pmi_library_variable;
    const char *pmi_protocol_variable;
    /* It crashes if Slurm's PMI-2 process map is missing, and shares memory wrongly if it is wrong.
     */
    bool trusts_process_map;

    /* The prefix under which it reads MPICH's control variables, in place of MPIR_PARAM_. */
    const char *control_prefix;
    /* The control variable that turns on a GPU transport which must be linked separately. */
    const char *gpu_control_variable;
    /* If it pins its ranks by default: the variable that turns that off, and those that tune it. */
    const char *affinity_variable;
    const char *binding_variables;

    /* Its own variable for libfabric's providers, beside FI_PROVIDER. */
    const char *provider_variable;
    /* It has UCX prefer variables with this prefix, as in MPI_UCX_TLS. */
    const char *ucx_prefix;
    /* If it loads UCX at run time: the file that would do so, or NULL if none would. */
    const struct object *(*find_ucx_caller)(struct arena *arena, struct program *program);
    /* The NAME=VALUE settings that put it on "psm2" or "opx", separated by spaces; NULL if the
     * build cannot.
     */
    const char *(*omnipath_settings)(struct arena *arena, const struct program *program,
                                     const char *provider);
    /* If it keeps PSM2 to shared memory on one node, where a second endpoint cannot connect: the
     * setting that takes it off PSM2. */
    struct parameter psm2_escape;
};

#define RUNTIME_DECLARATION(name) extern const struct runtime name##_runtime;
FOR_EACH_RUNTIME(RUNTIME_DECLARATION)

/* Ends with NULL. */
extern const struct runtime *const runtimes[];

static inline bool runtime_is_mpi(const struct runtime *runtime)
{
    return runtime->signature.marks[0] != NULL;
}

/* Whether the command's base name is some MPI's mpirun. */
bool runtime_is_launcher(const char *name);

/* Whether a Python script or module of that name may be some runtime's launcher. */
bool runtime_is_python_launcher(const char *name);

/* As the first runtime's find_rendezvous() that knows the program. */
bool runtime_find_rendezvous(const struct program *program, struct rendezvous_signs *signs);

/* Whether the variable tunes some runtime, as UCX_TLS does. */
bool runtime_is_tuning_variable(struct arena *arena, const char *name);

/* Every string that some runtime looks for. */
struct strings runtime_marks(struct arena *arena);

#endif
