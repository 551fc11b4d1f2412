/* For an srun that is about to make a dry run. */
#include <stdio.h>
#include <sysexits.h>

#include "base/bounds.h"
#include "base/env.h"
#include "base/number.h"
#include "base/quote.h"
#include "inspector.h"
#include "policy/job_options.h"
#include "process/process.h"
#include "slurm/output_files.h"
#include "slurm/srun_trouble.h"

struct review {
    pid_t srun;
    bool is_asked;
};

static bool exports_dry_run(struct arena *arena, const struct srunline *line)
{
    const struct strings settings = strings_split(arena, srunline_value(line, "--export"), ",");

    return job_options_have_dry_run(arena, env_get(settings, "HPCCHECK"));
}

static void print_objection(struct arena *arena, void *context)
{
    const struct review *review = context;
    const struct srunline line =
        srunline_of(arena, process_list(arena, review->srun, "cmdline", MAX_EXEC_BYTES));

    if (!review->is_asked && !exports_dry_run(arena, &line))
        return;

    const char *file = output_file_at_risk(
        arena, &line, process_list(arena, review->srun, "environ", MAX_EXEC_BYTES));
    if (file)
        printf("this dry run would empty %s; remove srun's --output and --error, or add "
               "--open-mode=append",
               quote_word(arena, file));
}

int dry_run_review(const char *srun_pid, const char *asked)
{
    struct review review = {(pid_t)number32_or(srun_pid, 0), text_is(asked, DRY_RUN_IS_ASKED)};

    return arena_run(print_objection, &review) ? EX_OK : EX_SOFTWARE;
}
