#include "output/notices.h"

const struct check notices[NOTICE_COUNT] = {
    {
        .id = "settings",
        .summary = "A setting of hpccheck is wrong, or is being ignored.",
        .when = "The site's settings have an error, the job's HPCCHECK variable has a word that "
                "hpccheck does not know, or the job tries to weaken the checks at a site that has "
                "set allow_override=no. The message says which. It is not about your program.",
        .action =
            "While the site's settings have an error, it warns and refuses no step. Under "
            "allow_override=no, it warns and ignores only the words that would weaken the checks.\n"
            "If HPCCHECK is wrong, srun, sbatch and salloc normally print the error and exit with "
            "1, so nothing starts. A wrong value can still reach the nodes, for example from a "
            "submit host that lacks the plugin. There hpccheck warns, ignores the whole variable, "
            "and checks the step as usual.",
        .cure = "If the message names HPCCHECK or allow_override, correct or remove your variable "
                "or your --hpccheck option. Otherwise tell the administrators, who can find the "
                "wrong line with \"hpccheck config\".",
        .evidence =
            "This was tested on real Slurm, with wrong settings and with wrong job options.",
    },
    {
        .id = "internal",
        .summary = "hpccheck could not check the step.",
        .when =
            "hpccheck's helper program, the inspector, timed out, crashed or could not be started. "
            "A time-out usually means that the file system with your program or its libraries is "
            "slow. The message says what happened. It does not mean that the launch is wrong.",
        .action = "It warns, and lets the step run unchanged and unchecked. A dry run still starts "
                  "nothing.",
        .cure = "The job needs no change. If the message keeps coming, tell the administrators. "
                "They can raise the timeout setting, and find a broken installation with "
                "\"hpccheck config\".",
        .evidence = "This was tested on real Slurm, with an inspector that is missing, crashes or "
                    "hangs, and with a file system that never answers.",
    },
};
