/* A check: facts in, findings out, no I/O. */
#ifndef HPCCHECK_CHECK_H
#define HPCCHECK_CHECK_H

#include <inttypes.h>

#include "base/text.h"
#include "rules/ids.h"

/* When the checks are asked. After the launch, they can only warn. */
enum moment {
    MOMENT_BEFORE_LAUNCH,
    MOMENT_WHILE_RUNNING,
    /* The watcher has seen a state that wastes the step's CPUs, and that has lasted. */
    MOMENT_LASTING,
    /* A task has died of a signal, or has exited with an error. */
    MOMENT_AFTER_DEATH,
    /* srun has failed, or waits for its step. */
    MOMENT_IN_SRUN,
    /* What a step or a job has printed is at hand. */
    MOMENT_AFTER_OUTPUT,
};

/* All that a check may read. Each part has a header of its own, which a check includes if it reads
 * that part. */
struct facts {
    const struct step *step;
    const struct node *node;
    const struct program *program;
    const struct transport *transport;
    /* For a running process that an mpirun has started; else NULL. */
    const struct launcher *launcher;
    /* For a running launcher that has met its peers, or is overdue; else NULL. */
    const struct rendezvous *rendezvous;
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
    /* Likewise for SLURM_NODEID. */
    const char *node_id_user;
    /* Where a launcher keeps its files. NULL if it has none, or until a check has asked for it. */
    const struct session_directory *session;
    /* With WANT_PROCESSOR: the -march of the program, or NULL. */
    const char *built_for;
    /* A module that has the library which the program lacks; likewise. */
    const char *module;
    uint64_t memlock_min;
    /* The site chose that floor. The default is only an estimate. */
    bool memlock_min_is_set;
    /* The other SPANK plugins for which the site vouches. */
    struct strings trusted_plugins;

    enum moment moment;
    /* Each is NULL but at its moment. */
    const struct dead_task *dead_task;
    const struct srun_facts *srun;
    const struct printed *printed;
    const struct lasting *lasting;
    /* With WANT_SCRIPT: the step's script, which may be empty; and whether it runs several MPI
     * programs. */
    const struct outline *script;
    bool runs_mpi_twice;
    /* The tasks that have outlived the dead one. NULL until a check has asked for it. */
    const struct survivors *survivors;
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
    WANT_PROCESSOR = 1 << 10,
    WANT_SURVIVORS = 1 << 11,
    WANT_MODULE = 1 << 12,
    WANT_SCRIPT = 1 << 13,
    WANT_NODE_ID_USER = 1 << 14,
};

/* How a finding shows in a step that runs. The watcher speaks only once it has seen that. */
enum symptom {
    /* MPI starts, and then is slow, hangs or fails. */
    SYMPTOM_AFTER_START,
    /* Likewise, or it fails as it starts. A finding that would be refused or fixed has this. */
    SYMPTOM_FAULTY_START,
    /* The task, or its mpirun, fails. */
    SYMPTOM_FAILURE,
    /* For want of a PMI that fits, the tasks run alone, or abort, or do either. */
    SYMPTOM_SINGLETONS,
    SYMPTOM_PMI_ABORT,
    SYMPTOM_SINGLETONS_OR_ABORT,
    /* MPI starts, and the launcher's ranks have fewer CPUs between them than there are ranks. */
    SYMPTOM_SHARED_CPUS,
    /* MPI starts. Then a TCP connection goes astray, or the rank makes none to another node. */
    SYMPTOM_NO_CONNECTION,
    /* A launcher starts its workers, or is overdue. Its check is told which. */
    SYMPTOM_RENDEZVOUS,
    SYMPTOM_COUNT,
};

enum scope {
    /* Every node that runs the program finds the same, so only the first speaks. */
    SCOPE_STEP,
    /* It is about this node's own state. */
    SCOPE_NODE,
};

/* When a fix or a warning is worth a message. A report shows every finding. */
enum speech {
    SPEAKS_AT_ONCE,
    /* The fix gives the user just what they asked for. */
    SPEAKS_UNLESS_FIXED,
    /* A warning waits until its symptom has shown. */
    SPEAKS_ON_EVIDENCE,
    /* The program may have no use for the fix. */
    SPEAKS_NEVER,
};

enum tense {
    TENSE_BEFORE,
    /* MPI has started. */
    TENSE_RUNNING,
    TENSE_FAILED,
    TENSE_COUNT,
};

/* What comes of a fault, worded for each time at which the user may be told. */
struct result {
    const char *in[TENSE_COUNT];
};

struct edit {
    const char *name;
    /* NULL to unset it. */
    const char *value;
    /* Each task gets its own rank in place of that value, which is the first task's. */
    bool is_rank;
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
    /* These three start as the check's descriptor has them. */
    enum scope scope;
    enum speech speaks;
    enum symptom symptom;
    /* For SYMPTOM_FAILURE: the one exit status that shows it; 0 if any failure does. */
    uint8_t failure_status;

    const char *title;
    const char *found;
    struct result result;
    enum tense tense;
    /* The best comes first. Once checks_run() has returned, there is at least one. */
    struct cure *cures;
    size_t cure_count;

    struct edit *edits;
    size_t edit_count;
    bool raises_soft_memlock;
    bool raises_hard_memlock;
    /* The line of output that shows it, or NULL. */
    const struct printed_line *line;
    /* A library for which a module may be sought once the task has failed, or NULL. */
    const char *missing_library;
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
    /* For WANT_MODULE. */
    const char *missing_library;
};

typedef void check_function(const struct facts *facts, struct findings *out);

struct check {
    /* It never changes once released. */
    const char *id;
    /* What it does at each moment; NULL for nothing. The first is for a program, before its launch
     * or while it runs. */
    check_function *run;
    check_function *when_lasting;
    check_function *after_death;
    check_function *in_srun;
    /* Without it, a printed text gets the cure in the catalogue. */
    check_function *after_output;
    /* `run` is also called when the program is unknown. */
    bool any_program;
    /* What holds for its findings, unless one says otherwise. */
    enum scope scope;
    enum speech speaks;
    enum symptom symptom;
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

struct finding *finding_add(struct findings *out, enum action proposed, const char *title, ...)
    PRINTF_LIKE(3, 4);
void finding_edit(struct findings *out, struct finding *finding, const char *name,
                  const char *value);
void finding_edit_to_rank(struct findings *out, struct finding *finding, const char *name);
void finding_cure(const struct findings *out, struct finding *finding, const char *text);
void finding_cure_if(const struct findings *out, struct finding *finding, const char *condition,
                     const char *text);
/* With a reason for doubt, a refusal or a fix becomes a warning. NULL changes nothing. */
void finding_doubt(struct finding *finding, const char *doubt);
/* The result "SUBJECT would PREDICATE". It also reads well after "otherwise, ". */
struct result result_would(const struct findings *out, const char *subject, const char *predicate);
/* A result that reads the same at any time. */
struct result result_is(const struct findings *out, const char *clause);
/* printf() into the findings' arena, for the text of a finding. */
const char *say(const struct findings *out, const char *format, ...) PRINTF_LIKE(2, 3);

/* The facts as they would be if the program had that variable, or lacked it if `value` is NULL. */
struct facts facts_with_variable(struct arena *arena, const struct facts *facts, const char *name,
                                 const char *value);

/* The node's name, for a message. */
const char *facts_node_name(const struct facts *facts);

#endif
