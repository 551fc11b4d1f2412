/* Facts built by hand from a few words, and tables of what the checks must make of them. */
#ifndef HPCCHECK_SCENARIO_H
#define HPCCHECK_SCENARIO_H

#include "command/command.h"
#include "inspect/inspect.h"
#include "node/node.h"
#include "program/libraries.h"
#include "program/mpi.h"
#include "program/parameters.h"
#include "program/program.h"
#include "runtime/gasnet.h"
#include "runtime/torch.h"
#include "slurm/cluster.h"
#include "slurm/step.h"
#include "unit.h"

struct scenario {
    struct step step;
    struct node node;
    /* Its parts are those below. */
    struct program program;
    struct command command;
    struct mpi mpi;
    struct gasnet gasnet;
    struct torch torch;
    struct libraries libraries;
    struct parameters parameters;
    struct cluster cluster;
    struct facts facts;
};

/* Starts from `srun -N2 -n4 ./app` of a serial program, under a site default of pmix, with no
 * adapter and no limits. Each word changes that; scenario.c lists them. NAME=VALUE in capitals is a
 * variable. */
struct scenario *scenario_new(const char *words);
void scenario_add(struct scenario *scenario, const char *words);

/* Brings the facts up to date with the scenario's parts. */
const struct facts *scenario_facts(struct scenario *scenario);
struct findings scenario_check(struct scenario *scenario);
struct findings scenario_check_death(struct scenario *scenario, const struct dead_task *task,
                                     const struct survivors *survivors);

/* As inspect() would decide, given the plugstack line's arguments and the job's options or NULL. */
struct inspection *scenario_inspect(struct scenario *scenario, const char *site, const char *job);

/* The finding's cures with their conditions, and " | " between them. */
const char *cures_text(const struct finding *finding);

struct verdict {
    const char *scenario;
    /* What the check proposes; ACTION_OFF if it must be silent. */
    enum action action;
    /* In the finding's text, its edits ("set A=1;" or "unset A;") or its flags ("[node]"). */
    const char *says;
};

void scenario_expect(enum check_id id, const char *common, const struct verdict *verdict);

/* A test of one check for each row, whose scenarios all start with `common`. */
#define TEST_VERDICTS(name, id, common, rows)                                                      \
    TEST_ROWS(name, rows)                                                                          \
    {                                                                                              \
        scenario_expect(id, common, row);                                                          \
    }

#define SILENT ACTION_OFF, NULL
#define WARNS ACTION_WARN
#define FIXES ACTION_FIX
#define REFUSES ACTION_REFUSE

#endif
