/* A check: facts in, findings out, no I/O. */
#ifndef HPCCHECK_CHECK_H
#define HPCCHECK_CHECK_H

#include <inttypes.h>

#include "base/text.h"
#include "checks/ids.h"

struct shm;

/* All that a check may read. Each part has a header of its own, which a check includes if it reads
 * that part. */
struct facts {
    const struct step *step;
    const struct node *node;
    const struct program *program;
    const struct transport *transport;
    /* For a running process that an mpirun has started; else NULL. */
    const struct launcher *launcher;
    /* The step's tasks on this node that run this program. */
    uint32_t local_tasks;
    /* In a --multi-prog step, another rank's program that never starts MPI; else NULL. */
    const struct program *serial_peer;
    /* Another rank's program that starts another MPI. NULL if there is none, or until a check has
     * asked for it. */
    const struct program *other_mpi;
    /* The policy lets pmi-environment change this program's variables before it starts. */
    bool may_fix_pmi_environment;
    /* NULL until a check has asked for it. */
    const struct cluster *cluster;
    /* Why the step may be a task farm; and what in the command names SLURM_STEP_ID. Each is NULL if
     * there is nothing, or until a check has asked for it. */
    const char *farm_sign;
    const char *step_id_user;
    /* Where a launcher keeps its files. NULL if it has none, or until a check has asked for it. */
    const struct session_directory *session;
    uint64_t memlock_min;
    /* The site chose that floor. The default is only an estimate. */
    bool memlock_min_is_set;
};

/* Facts that cost too much to gather for every launch. A check that asks for one is run again. */
enum want {
    WANT_CLUSTER = 1 << 0,
    WANT_PMI_LIBRARIES = 1 << 1,
    WANT_RAM = 1 << 2,
    WANT_TOPOLOGY = 1 << 3,
    WANT_NETWORK = 1 << 4,
    WANT_FARM_SIGN = 1 << 5,
    WANT_STEP_ID_USER = 1 << 6,
    WANT_ISOLATED_INTERFACES = 1 << 7,
    WANT_SESSION = 1 << 8,
    WANT_OTHER_MPI = 1 << 9,
};

/* How a finding shows in a step that runs. The watcher speaks only once it has seen that. */
enum symptom {
    /* MPI starts, and then is slow, hangs or fails. */
    SYMPTOM_AFTER_START,
    SYMPTOM_SINGLETONS,
    /* The task, or its mpirun, fails. */
    SYMPTOM_FAILURE,
    SYMPTOM_SINGLETONS_OR_FAILURE,
    /* MPI starts, and the launcher's ranks have fewer CPUs between them than there are ranks. */
    SYMPTOM_SHARED_CPUS,
    /* MPI starts. Then a TCP connection goes astray, or the rank makes none to another node. */
    SYMPTOM_NO_CONNECTION,
};

struct edit {
    const char *name;
    /* NULL to unset it. */
    const char *value;
};

/* One way to mend a fault. It says what to change, and is never the user's whole command: srun
 * cannot see the redirections and assignments on its line, so a copy would lose them. */
struct cure {
    /* When it applies, such as "if they are separate runs"; NULL if it always does. */
    const char *condition;
    const char *text;
};

struct finding {
    enum check_id id;
    /* What the check proposes, and then what policy decides. */
    enum action proposed;
    enum action action;
    /* Why this is likely rather than proven; NULL if it is proven. */
    const char *doubt;
    /* It is about this node's own state, so other nodes may not share it. */
    bool about_node;
    /* It does harm only if another node has it too. Where srun can be asked, the second such node
     * is elected to print it, and the others drop it. */
    bool needs_second_node;
    bool elected;
    /* The step is that of mpirun's daemons, whose output is thrown away. So srun is asked to write
     * the warning to mpirun's standard error. */
    bool goes_to_mpirun;
    /* srun is to drop it if mpirun runs a program that can start no MPI. */
    bool harms_only_mpi;
    /* Not worth a message, since the program may have no use for the fix. */
    bool quiet;
    /* The fix gives the user just what they asked for, so only its absence is worth a message. */
    bool quiet_if_fixed;
    enum symptom symptom;
    /* As a warning it is printed when the watcher sees its symptom, and not at launch. */
    bool waits_for_evidence;
    /* For SYMPTOM_FAILURE: the one exit status that shows it; 0 if any failure does. */
    uint8_t failure_status;
    /* For SYMPTOM_NO_CONNECTION: the node's ranks connect to each other on purpose. */
    bool has_local_peers;
    /* The program has no PMI that fits, so if it starts MPI and exits 0, its tasks ran alone. */
    bool lacks_pmi;
    /* The command shows a sign of a farm, so the tasks need not all run this program. */
    bool may_be_farm;

    const char *title;
    const char *found;
    /* A clause that also reads well after "otherwise, ", and after "MPI has started, and " with
     * each "would" turned into "may". After a failure, the watcher replaces one that says "would".
     */
    const char *result;
    /* The best comes first. Once checks_run() has returned, there is at least one. */
    struct cure *cures;
    size_t cure_count;

    struct edit *edits;
    size_t edit_count;
    bool raises_soft_memlock;
    bool raises_hard_memlock;
    /* Which of the step's programs it is about. */
    size_t program;
};

struct findings {
    struct arena *arena;
    struct finding **items;
    size_t count;
    /* The check that is running. */
    enum check_id current;
    unsigned wants;
};

struct check {
    /* It never changes once released. */
    const char *id;
    void (*run)(const struct facts *facts, struct findings *out);
    /* It also runs when the program is unknown. */
    bool any_program;
    /* Its findings may come and go with --mpi, so the cli_filter weighs them to choose a type. */
    bool depends_on_pmi_type;
    /* For `hpccheck explain` and hpccheck-findings(7). After the summary, which is one line, a
     * newline starts another paragraph. */
    const char *summary;
    const char *when;
    const char *action;
    const char *cure;
    const char *evidence;
};

#define CHECK_DECLARATION(NAME, name) extern const struct check name##_check;
FOR_EACH_CHECK(CHECK_DECLARATION)

extern const struct check *const checks[CHECK_COUNT];

/* Runs every check that applies. */
void checks_run(const struct facts *facts, struct findings *out);

struct finding *finding_add(struct findings *out, enum action proposed, const char *title, ...)
    PRINTF_LIKE(3, 4);
void finding_edit(struct findings *out, struct finding *finding, const char *name,
                  const char *value);
void finding_cure(const struct findings *out, struct finding *finding, const char *text);
void finding_cure_if(const struct findings *out, struct finding *finding, const char *condition,
                     const char *text);
/* With a reason for doubt, a refusal or a fix becomes a warning. NULL changes nothing. */
void finding_doubt(struct finding *finding, const char *doubt);
/* printf() into the findings' arena, for the text of a finding. */
const char *say(const struct findings *out, const char *format, ...) PRINTF_LIKE(2, 3);

/* The facts as they would be if the program had that variable, or lacked it if `value` is NULL. */
struct facts facts_with_variable(struct arena *arena, const struct facts *facts, const char *name,
                                 const char *value);

/* The node's name, for a message. */
const char *facts_node_name(const struct facts *facts);

/* After a task has died of SIGBUS: explains it, if /dev/shm was the cause. */
void check_shm_space_after_sigbus(const char *node_name, struct shm shm, struct findings *out);

#endif
