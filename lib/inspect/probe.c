#include "inspect/probe.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/env.h"
#include "base/number.h"
#include "checks/psm2.h"
#include "runtime/program.h"
#include "runtime/transport.h"
#include "slurm/step.h"

/* Enough to tell a workable limit from a low one, without taking other jobs' share of an MTT. */
#define MAX_TRIAL_BYTES GIB
enum {
    MAX_OUTPUT_BYTES = 16384
};

struct probe_request probe_request_for(struct arena *arena, const struct inspection *inspection)
{
    const size_t index = inspection->step->local_tasks > 0 ? inspection->program_of[0] : 0;
    const struct program *program = inspection->programs[index].program;
    const struct facts facts = {
        .node = inspection->node,
        .program = program,
        .transport = transport_choose(arena, program, inspection->node),
    };
    const bool two = facts.transport->psm2 != USE_NO && psm2_has_own_user(&facts);

    return (struct probe_request){
        inspection_fixed_env(arena, inspection, index, program_env(program)),
        inspection->step->memory, two ? 2 : 1};
}

static int spawn_helper(char *const argv[], char *const env[], int output, pid_t *pid)
{
    posix_spawn_file_actions_t actions;
    int error = posix_spawn_file_actions_init(&actions);

    if (error != 0)
        return error;
    error = posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    if (error == 0)
        error = posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    if (error == 0)
        error = posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    if (error == 0)
        error = posix_spawn(pid, argv[0], &actions, NULL, argv, env);
    posix_spawn_file_actions_destroy(&actions);
    return error;
}

/* False if the deadline came before the end. */
static bool read_output(int fd, char output[MAX_OUTPUT_BYTES])
{
    const int64_t deadline = clock_after_ms(PROBE_TIMEOUT_MS);
    struct pollfd readable = {.fd = fd, .events = POLLIN};
    size_t length = 0;

    for (ssize_t got = 1; got > 0; length += got > 0 ? (size_t)got : 0) {
        const struct timespec left = clock_left(deadline);
        if (TEMP_FAILURE_RETRY(ppoll(&readable, 1, &left, NULL)) <= 0)
            return false;
        got = read(fd, output + length, MAX_OUTPUT_BYTES - 1 - length);
    }
    return true;
}

static struct strings run_helper(struct arena *arena, struct strings env, const char *probe,
                                 uint64_t argument)
{
    char *const argv[] = {text_copy(arena, PROBE_PATH), text_copy(arena, probe),
                          text_format(arena, "%" PRIu64, argument), NULL};
    char *const no_env[] = {NULL};
    char *output = arena_alloc(arena, MAX_OUTPUT_BYTES);
    int ends[2];
    pid_t pid = 0;
    int status = 0;
    int error = pipe2(ends, O_CLOEXEC) == 0 ? 0 : errno;
    bool in_time = false;

    if (error == 0) {
        error =
            spawn_helper(argv, env.count > 0 ? (char *const *)env.items : no_env, ends[1], &pid);
        close(ends[1]);
        in_time = error == 0 && read_output(ends[0], output);
        close(ends[0]);
    }
    if (error == 0 && !in_time)
        kill(pid, SIGKILL);
    if (error == 0)
        waitpid(pid, &status, in_time ? 0 : WNOHANG);

    struct strings lines = strings_split(arena, output, "\n");
    if (error != 0)
        strings_add(arena, &lines,
                    text_format(arena, "cannot run %s: %s", argv[0], strerror(error)));
    else if (!in_time)
        strings_add(arena, &lines,
                    text_format(arena, "no answer within %d s", PROBE_TIMEOUT_MS / 1000));
    else if (WIFSIGNALED(status))
        strings_add(arena, &lines,
                    text_format(arena, "the probe died: %s", strsignal(WTERMSIG(status))));
    else if (WEXITSTATUS(status) != 0)
        strings_add(arena, &lines,
                    text_format(arena, "the probe exited with %d", WEXITSTATUS(status)));
    return lines;
}

struct probe_results probe_run(struct arena *arena, const struct probe_request *request)
{
    /* These two would run the user's code. */
    const struct strings env =
        env_with(arena, env_with(arena, request->env, "LD_PRELOAD", NULL), "LD_AUDIT", NULL);
    const uint64_t bound =
        number_min(request->memory > 0 ? request->memory : UNLIMITED, MAX_TRIAL_BYTES);
    struct probe_results results;

    results.verbs = run_helper(arena, env, "verbs", bound);
    results.psm2 = run_helper(arena, env, "psm2", request->endpoints);
    return results;
}
