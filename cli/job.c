#include "job.h"

#include <string.h>
#include <unistd.h>

#include "base/capture.h"
#include "base/env.h"

enum {
    SCONTROL_MS = 30000
};

/* `label` starts with a space. A path has a line of its own, and may hold spaces. */
static const char *field(struct arena *arena, const char *text, const char *label, const char *ends)
{
    const char *at = strstr(text, label);

    return at ? text_slice(arena, at + strlen(label), strcspn(at + strlen(label), ends)) : NULL;
}

struct job job_ask_slurm(struct arena *arena, const char *id)
{
    if (!*id || id[strspn(id, "0123456789_+")])
        return (struct job){"it is no job's id"};

    const char *const argv[] = {"scontrol", "show", "job", id, NULL};
    const struct capture answer = capture_output(arena, argv, env_view(environ), SCONTROL_MS);
    if (answer.error)
        return (struct job){text_format(arena, "cannot run scontrol: %s", strerror(answer.error))};
    if (!answer.is_whole || answer.wait_status != 0)
        return (struct job){"Slurm does not answer, or has forgotten the job, as it does minutes "
                            "after its end; give the output file instead"};
    if (strstr(answer.text, "\nJobId="))
        return (struct job){"it has several parts; name one, as in 12_3 or 12+1"};

    const char *output = field(arena, answer.text, " StdOut=", "\n");
    const char *error = field(arena, answer.text, " StdErr=", "\n");
    struct job job = {output && *output ? NULL
                                        : "it is no batch job, so Slurm knows no file of it"};
    strings_add(arena, &job.files, output);
    if (error && *error && !text_is(error, output))
        strings_add(arena, &job.files, error);
    job.env =
        env_with(arena, job.env, "SLURM_NTASKS", field(arena, answer.text, " NumTasks=", " \n"));
    job.env = env_with(arena, job.env, "SLURM_CPUS_PER_TASK",
                       field(arena, answer.text, " CPUs/Task=", " \n"));
    return job;
}
