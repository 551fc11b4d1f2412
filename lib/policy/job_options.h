/* What a job asks for, with --hpccheck or HPCCHECK. */
#ifndef HPCCHECK_JOB_OPTIONS_H
#define HPCCHECK_JOB_OPTIONS_H

#include "base/text.h"
#include "rules/ids.h"

/* From the weakest to the strongest. */
enum mode {
    MODE_OFF,
    MODE_AUDIT,
    MODE_WARN,
    MODE_FIX,
    MODE_ENFORCE,
    MODE_COUNT,
};

extern const char *const mode_names[MODE_COUNT];

/* In any letter case. MODE_COUNT if there is no such mode. */
enum mode mode_find(const char *name);

struct job_options {
    /* As given; NULL if the job gave none. */
    const char *text;
    bool has_mode;
    enum mode mode;
    bool report;
    bool dry_run;
    bool skipped[CHECK_COUNT];
    const char *real_program;
};

/* Returns NULL, or what is wrong and which words are right. NULL or "" is the bare option. */
const char *job_options_parse(struct arena *arena, const char *text,
                              struct job_options *job_options);

/* The words of a repeated option: those of `earlier`, which may be NULL, and then of `text`. */
const char *job_options_join(struct arena *arena, const char *earlier, const char *text);

/* Whether dry-run is among the words, which may be NULL or hold wrong ones. */
bool job_options_have_dry_run(struct arena *arena, const char *text);

#endif
