#include "program/session.h"

#include "base/file.h"
#include "command/command.h"
#include "program/launcher.h"

bool session_is_daemon(const struct command *command)
{
    return command->path && launcher_is_daemon(path_base(command->path));
}

const struct session_directory *session_directory_find(struct arena *arena,
                                                       const struct command *command)
{
    struct session_directory *session = arena_alloc(arena, sizeof *session);

    for (const struct runtime *const *runtime = runtimes; *runtime && command->path; runtime++) {
        if ((*runtime)->find_session && (*runtime)->find_session(arena, command, session)) {
            session->free =
                free_space_read(arena, path_from(arena, command->directory, session->path));
            return session;
        }
    }
    return NULL;
}
