#include "base/number.h"
#include "command/command.h"
#include "program/program.h"
#include "program/session.h"
#include "rules/check.h"

static bool is_short(struct free_space free, struct free_space needed)
{
    return free.bytes < needed.bytes || free.inodes < needed.inodes;
}

/* With so little, no launcher that we have tried can start MPI. */
static struct free_space bare_minimum(const struct session_directory *session)
{
    return (struct free_space){number_min(session->needed.bytes, 64 * KIB), 8};
}

static const char *what_is_left(const struct session_directory *session, const struct findings *out)
{
    if (session->free.inodes < session->needed.inodes)
        return say(out, "%" PRIu64 " free inode%s", session->free.inodes,
                   text_plural(session->free.inodes));
    return say(out, "%s free", size_text(out->arena, session->free.bytes));
}

static void check_tmp_space(const struct facts *facts, struct findings *out)
{
    const struct command *command = facts->program->command;
    const struct session_directory *session = facts->session;
    const bool is_daemon = session_is_daemon(command);

    /* Ranks that srun starts keep their files in slurmd's own directories. */
    if (!command->is_launcher && !is_daemon)
        return;
    out->wants |= WANT_SESSION;
    if (!session || !is_short(session->free, session->needed))
        return;

    const bool is_full = is_short(session->free, bare_minimum(session));
    struct finding *finding = finding_add(out, ACTION_WARN, "%s on %s is %sfull", session->path,
                                          facts_node_name(facts), is_full ? "" : "nearly ");
    finding->found =
        say(out, "it has %s, and %s keeps its session files there (%s)", what_is_left(session, out),
            program_name(facts->program), session->setting);
    finding->result = result_is(
        out, is_daemon ? "MPI could not start on that node, and mpirun may blame the network"
                       : "mpirun failed, as it does when it cannot create those files");
    finding_cure(out, finding,
                 say(out, "export %s=%s", session->variable,
                     text_starts(session->path, "/dev/shm") ? "/tmp" : "/dev/shm"));
    finding_cure(out, finding, say(out, "free some space in %s there", session->path));
    finding_doubt(finding, is_full ? NULL : "a small job may get by with that");
}

const struct check tmp_space_check = {
    .id = "tmp-space",
    .run = check_tmp_space,
    .speaks = SPEAKS_ON_EVIDENCE,
    .symptom = SYMPTOM_FAILURE,
    .scope = SCOPE_NODE,
    .any_program = true,
    .summary = "The directory for mpirun's session files is full.",
    .when = "Open MPI's mpirun, and the daemon that it starts on each other node, keep working "
            "files in TMPDIR or in the directory that is set in its place. This finding appears if "
            "that directory has almost no space or no inodes left. hpccheck does not see quotas. "
            "Ranks that srun starts itself do not need the directory, and get no message.",
    .action = "It explains the failure after mpirun has failed. The failure of a daemon on another "
              "node is only logged, since mpirun throws its output away. It never deletes a file.",
    .cure = "Free some space in that directory, or point TMPDIR (or the variable that the message "
            "names) at another.",
    .evidence = "This was tested with real Open MPI 3.1, 4.1 and 5.0 on a small tmpfs.",
};
