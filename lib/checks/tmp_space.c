#include "base/number.h"
#include "checks/check.h"
#include "command/command.h"
#include "runtime/program.h"
#include "runtime/session.h"

static bool is_short(struct free_space free, struct free_space needed)
{
    return free.bytes < needed.bytes || free.inodes < needed.inodes;
}

/* With so little, no launcher that we have tried can start MPI. */
static struct free_space bare_minimum(const struct session_directory *session)
{
    return (struct free_space){number_min(session->needed.bytes, 64 * KIB), 8};
}

static const char *doubt_of(const struct session_directory *session, bool is_daemon)
{
    const struct free_space minimum = bare_minimum(session);

    if (!is_short(session->free, minimum))
        return "a small job may get by with that";
    /* A daemon is warned of before anything has failed, and it cannot tell what it will run. */
    return is_daemon && session->free.inodes >= minimum.inodes
               ? "a program that does not use MPI still runs"
               : NULL;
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
    finding->result = is_daemon ? "MPI cannot start on that node, and mpirun may blame the network"
                                : "mpirun failed, as it does when it cannot create those files";
    finding_cure(out, finding,
                 say(out, "export %s=%s", session->variable,
                     text_starts(session->path, "/dev/shm") ? "/tmp" : "/dev/shm"));
    finding_cure(out, finding, say(out, "free some space in %s there", session->path));
    finding->about_node = true;
    finding->symptom = SYMPTOM_FAILURE;
    /* Once a daemon has died, mpirun ends its srun, which is our only way to the user. */
    finding->goes_to_mpirun = is_daemon && is_full;
    finding->harms_only_mpi = session->free.inodes >= bare_minimum(session).inodes;
    finding->waits_for_evidence = !finding->goes_to_mpirun;
    finding_doubt(finding, doubt_of(session, is_daemon));
}

const struct check tmp_space_check = {
    .id = "tmp-space",
    .run = check_tmp_space,
    .any_program = true,
    .summary = "The directory for mpirun's session files is full.",
    .when = "Open MPI's mpirun, and the daemon that it starts on each other node, keep working "
            "files in TMPDIR or in the directory that is set in its place. This finding appears if "
            "that directory has almost no space or no inodes left. hpccheck does not see quotas. "
            "Ranks that srun starts itself do not need the directory, and get no message.",
    .action = "It explains the failure after mpirun has failed. If a daemon starts on a node where "
              "the directory is full, it warns at once, unless mpirun's command line shows a "
              "program that cannot start MPI. It never deletes a file.",
    .cure = "Free some space in that directory, or point TMPDIR (or the variable that the message "
            "names) at another.",
    .evidence = "This was tested with real Open MPI 3.1, 4.1 and 5.0 on a small tmpfs.",
};
