/* A process and its descendants, followed from one look to the next. */
#ifndef HPCCHECK_TREE_H
#define HPCCHECK_TREE_H

#include "base/bounds.h"
#include "process/process.h"

struct tree_entry {
    struct process process;
    /* Its nearest ancestor that is a launcher, or 0. */
    pid_t launcher;

    /* The rest is for the visitor to set, and is kept as long as the process lives. */
    bool is_launcher;
    /* It is an srun or an mpirun that no other launcher has started. */
    bool starts_tasks;
    /* A batch script runs it with no launcher, and that may be a mistake. */
    bool runs_alone;
    /* Nothing more is to be learnt from it. */
    bool is_finished;
    /* Its mapped_bytes when it was last read. It is visited while it has any other. */
    uint64_t read_at_bytes;
    /* How many of its files looked like an MPI when it last turned out to have none we know. */
    size_t rejected_mpi_files;
};

/* Start it as {.root = pid}. */
struct tree {
    pid_t root;
    struct tree_entry entries[MAX_PROCESSES];
    size_t count;
};

/* Goes through the nearest MAX_PROCESSES, parents first, and visits those that have changed. */
void tree_walk(struct arena *arena, struct tree *tree,
               void (*visit)(struct arena *, struct tree_entry *, void *), void *context);

#endif
