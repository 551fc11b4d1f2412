#include "base/capture.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/number.h"

static int spawn(const char *const argv[], struct strings env, int output, pid_t *pid)
{
    char *const no_variables[] = {NULL};
    posix_spawn_file_actions_t actions;

    if (posix_spawn_file_actions_init(&actions) != 0)
        return ENOMEM;

    const int error =
        posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO) ||
                posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDWR, 0) ||
                posix_spawn_file_actions_adddup2(&actions, STDIN_FILENO, STDERR_FILENO)
            ? ENOMEM
            : posix_spawnp(pid, argv[0], &actions, NULL, (char *const *)argv,
                           env.count > 0 ? (char *const *)env.items : no_variables);
    posix_spawn_file_actions_destroy(&actions);
    return error;
}

static bool read_to_end(int fd, int64_t deadline, struct text *text)
{
    struct pollfd readable = {.fd = fd, .events = POLLIN};
    char bytes[BUFSIZ];

    while (text->length < MIB) {
        const struct timespec left = clock_left(deadline);
        const ssize_t got = TEMP_FAILURE_RETRY(ppoll(&readable, 1, &left, NULL)) > 0
                                ? read(fd, bytes, sizeof bytes)
                                : -1;
        if (got <= 0)
            return got == 0;
        text_add_bytes(text, bytes, (size_t)got);
    }
    return false;
}

struct capture capture_output(struct arena *arena, const char *const argv[], struct strings env,
                              uint32_t timeout_ms)
{
    struct text text = {.arena = arena};
    int ends[2];
    pid_t pid = 0;

    if (pipe2(ends, O_CLOEXEC) != 0)
        return (struct capture){"", errno};

    struct capture capture = {.error = spawn(argv, env, ends[1], &pid)};
    close(ends[1]);
    capture.is_whole = !capture.error && read_to_end(ends[0], clock_after_ms(timeout_ms), &text);
    close(ends[0]);
    capture.text = text_string(&text);
    if (!capture.error && !capture.is_whole)
        kill(pid, SIGKILL);
    if (!capture.error)
        waitpid(pid, &capture.wait_status, capture.is_whole ? 0 : WNOHANG);
    return capture;
}
