/* The live probes are a program of their own because the libraries that they load install signal
 * handlers, change CPU affinity and may hang. The caller labels the lines and sets the deadline. */
#include <stdio.h>
#include <sysexits.h>

#include "base/number.h"
#include "base/text.h"
#include "probe.h"

static const struct probe {
    const char *name;
    void (*run)(struct arena *, uint64_t);
} probes[] = {
    {"verbs", probe_verbs},
    {"psm2", probe_psm2},
};

struct request {
    const struct probe *probe;
    uint64_t amount;
};

static void run(struct arena *arena, void *context)
{
    const struct request *request = context;

    request->probe->run(arena, request->amount);
}

int main(int argc, char **argv)
{
    struct request request = {0};
    const char *digits = argc == 3 ? argv[2] : "";

    if (number_take(&digits, &request.amount) && *digits == '\0')
        for (size_t i = 0; i < COUNT_OF(probes); i++)
            if (text_is(argv[1], probes[i].name))
                request.probe = &probes[i];
    if (!request.probe) {
        (void)fputs("Usage: hpccheck-probe verbs BOUND_BYTES\n"
                    "       hpccheck-probe psm2 ENDPOINTS\n",
                    stderr);
        return EX_USAGE;
    }

    /* What was found before a hang or a crash must still reach the caller. */
    (void)setvbuf(stdout, NULL, _IOLBF, 0);
    if (!arena_run(run, &request))
        puts("the probe ran out of memory");
    return 0;
}
