/* Facts built by hand from a few words, and tables of what the checks must make of them. */
#ifndef HPCCHECK_SCENE_H
#define HPCCHECK_SCENE_H

#include "inspect.h"
#include "unit.h"

struct scene {
    struct step step;
    struct node node;
    struct program program;
    struct cluster cluster;
    struct facts facts;
};

/* Starts from `srun -N2 -n4 ./app` of a serial program, under a site default of pmix, with no
 * adapter and no limits. Each word changes that; scene.c lists them. NAME=VALUE in capitals is a
 * variable. */
struct scene *scene_new(const char *words);
void scene_add(struct scene *scene, const char *words);

/* Brings the facts up to date with the scene's parts. */
const struct facts *scene_facts(struct scene *scene);
struct findings scene_check(struct scene *scene);

/* As inspect() would decide, given the plugstack line's arguments and the job's words or NULL. */
struct inspection *scene_inspect(struct scene *scene, const char *site, const char *job);

struct verdict {
    const char *scene;
    /* What the check proposes; ACTION_OFF if it must be silent. */
    enum action action;
    /* In the finding's text, its edits ("set A=1;" or "unset A;") or its flags ("[node]"). */
    const char *says;
};

void scene_expect(enum check_id id, const char *common, const struct verdict *verdict);

/* A test of one check for each row, whose scenes all start with `common`. */
#define TEST_VERDICTS(name, id, common, rows)                                                      \
    TEST_ROWS(name, rows)                                                                          \
    {                                                                                              \
        scene_expect(id, common, row);                                                             \
    }

#define SILENT ACTION_OFF, NULL
#define WARNS ACTION_WARN
#define FIXES ACTION_FIX
#define REFUSES ACTION_REFUSE

#endif
