#include "dry_run.h"

#include <stdio.h>
#include <sysexits.h>

#include "base/env.h"
#include "base/number.h"
#include "base/quote.h"
#include "policy/job_options.h"
#include "slurm/output_files.h"
#include "slurm/srun_trouble.h"
#include "srun_process.h"

struct review {
    uint32_t srun;
    bool is_asked;
};

static bool exports_dry_run(struct arena *arena, const struct srunline *line)
{
    const struct strings settings = strings_split(arena, srunline_value(line, &srun_export), ",");

    return job_options_have_dry_run(arena, env_get(settings, "HPCCHECK"));
}

static void print_objection(struct arena *arena, void *context)
{
    const struct review *review = context;
    const struct srunline line =
        srunline_of(arena, srun_process_list(arena, review->srun, "cmdline"), (struct strings){0});

    if (!review->is_asked && !exports_dry_run(arena, &line))
        return;

    const char *file =
        output_file_at_risk(arena, &line, srun_process_list(arena, review->srun, "environ"));
    if (file)
        printf("this dry run would empty %s; remove srun's --output and --error, or add "
               "--open-mode=append",
               quote_word(arena, file));
}

int dry_run_review(const char *srun, const char *asked)
{
    struct review review = {number32_or(srun, 0), text_is(asked, DRY_RUN_IS_ASKED)};

    return arena_run(print_objection, &review) ? EX_OK : EX_SOFTWARE;
}
