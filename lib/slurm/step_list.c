#include "slurm/step_list.h"

#include <string.h>

#include "base/env.h"
#include "base/number.h"

/* From 12.3, 12_4.3 or 12.3+1. False for batch, extern and interactive, which hold no CPUs. */
static bool step_number(const char *id, uint64_t *number)
{
    const char *dot = id ? strrchr(id, '.') : NULL;
    const char *digits = dot ? dot + 1 : "";

    return number_take(&digits, number);
}

bool step_list_shows_deadlock(struct arena *arena, const char *list, uint32_t enclosing_step,
                              uint32_t srun_pid)
{
    const struct strings lines = strings_split(arena, list, "\n");
    const char *pid = text_format(arena, ":%u", srun_pid);
    bool is_pending = false;
    bool is_enclosed = false;
    bool others_run = false;

    for (size_t i = 0; i < lines.count; i++) {
        /* A line's fields have the form of variables. */
        const struct strings fields = strings_split(arena, lines.items[i], " ");
        uint64_t number = 0;
        if (text_is(env_get(fields, "State"), "PENDING")) {
            is_pending |= text_ends(env_get(fields, "SrunHost:Pid"), pid);
        } else if (step_number(env_get(fields, "StepId"), &number)) {
            is_enclosed |= number == enclosing_step;
            others_run |= number != enclosing_step;
        }
    }
    return is_pending && is_enclosed && !others_run;
}

bool step_list_first_running(struct arena *arena, const char *list, struct listed_step *step)
{
    const struct strings lines = strings_split(arena, list, "\n");

    for (size_t i = 0; i < lines.count; i++) {
        const struct strings fields = strings_split(arena, lines.items[i], " ");
        const char *srun = env_get(fields, "SrunHost:Pid");
        const char *colon = srun ? strrchr(srun, ':') : NULL;
        uint64_t number = 0;
        if (colon && text_is(env_get(fields, "State"), "RUNNING") &&
            step_number(env_get(fields, "StepId"), &number)) {
            *step = (struct listed_step){(uint32_t)number, number32_or(colon + 1, 0)};
            return true;
        }
    }
    return false;
}
