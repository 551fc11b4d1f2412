/* A process that the watcher follows: one that has an MPI, or a launcher. */
#ifndef HPCCHECK_SUBJECT_H
#define HPCCHECK_SUBJECT_H

#include "output/record.h"
#include "process/facts.h"
#include "process/process.h"
#include "watch/notes.h"

struct subject {
    /* All of it is in this arena. */
    struct arena *arena;
    struct process process;
    int pidfd;
    const char *executable;
    /* The launcher that has started it, or 0. */
    pid_t launcher;
    /* The step's own output is thrown away, so a message must go out as this process's. */
    bool must_carry_message;
    struct logged_program logged;
    /* Findings about it, each with its evidence so far. */
    struct suspicions suspicions;

    struct start_sign sign;
    struct observation seen;
    /* In clock_us()'s terms. */
    int64_t found_us;
    int64_t started_us;
    /* If it is suspected of SYMPTOM_SHARED_CPUS: how many ranks its launcher starts on this node,
     * and since when those have shared CPUs. Else 0. */
    uint32_t local_ranks;
    int64_t shared_cpus_us;
    /* It names addresses only if the process is suspected of SYMPTOM_NO_CONNECTION. */
    struct connection_query connection_query;
};

/* What is known of a process when it is found. */
struct discovery {
    /* The step, as it was inspected at launch. */
    const struct request *request;
    struct process process;
    const char *executable;
    struct code_files files;
    bool is_task;
    /* For a rank, its nearest launcher; else 0. */
    pid_t launcher;
    /* The process is itself a launcher. It has started this srun, unless that is 0. */
    bool is_launcher;
    pid_t srun;
};

enum discovery_result {
    DISCOVERY_FOLLOWED,
    /* It has mapped no MPI that we know, so far. */
    DISCOVERY_REJECTED,
    DISCOVERY_UNREADABLE,
};

/* Judges the process. `subject` is set only for DISCOVERY_FOLLOWED. */
enum discovery_result subject_discover(const struct discovery *discovery, struct subject **subject);

/* Reads how far it has come, and weighs its suspicions again. */
void subject_update(struct arena *arena, struct subject *subject);

/* No symptom can show any more. */
void subject_clear(struct subject *subject);

bool subject_awaits_evidence(const struct subject *subject);

void subject_free(struct subject *subject);

#endif
