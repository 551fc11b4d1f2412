/* Standard error is srun's. Standard output is a pipe that srun closes once it has moved on. */
#include "srun.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <sysexits.h>
#include <unistd.h>

#include "base/env.h"
#include "base/file.h"
#include "base/number.h"
#include "checks/srun.h"
#include "output/message.h"
#include "runtime/identify.h"
#include "slurm/cluster.h"
#include "slurm/step_list.h"
#include "slurm/variables.h"
#include "srun_process.h"

enum {
    ARGUMENT_EVENT = 2,
    FIRST_SITE_ARGUMENT,
};

enum {
    EVENT_TROUBLE,
    EVENT_PID,
    EVENT_STATUS,
    EVENT_FIELDS,
};

enum {
    MAX_STEP_LIST_BYTES = 1 << 20,
    SCONTROL_SECONDS = 30,
    /* For how long after a message the step's other sruns on this node stay silent. */
    SILENCE_SECONDS = 2,
};

struct srun {
    struct arena *arena;
    uint32_t pid;
    struct srun_facts facts;
    /* The launcher that has started srun and silenced it, or 0. */
    uint32_t launcher;
};

static const struct program *identify_as_task(struct arena *arena, const struct srun_facts *facts)
{
    static const struct srun_option directory = {"--chdir", sizeof "--ch" - 1, 'D', true};

    for (size_t i = 0; i < facts->line.words.count; i++)
        if (facts->line.is_option[i] && text_starts(facts->line.words.items[i], "--container"))
            return NULL;
    if (facts->trouble != SRUN_TASKS_FAILED || step_names_container(facts->env))
        return NULL;
    /* Any other failure is the program's own, and may come of a file system that hangs. */
    if (!facts->is_unheard && facts->status != STATUS_NO_FILE && facts->status != STATUS_NOT_FOUND)
        return NULL;

    const char *moved = srunline_value(&facts->line, &directory);
    if (moved && chdir(moved) != 0)
        return NULL;
    return program_identify(
        arena, &(struct command_line){srunline_command(&facts->line, 0),
                                      step_export_apply(arena, facts->export, facts->env),
                                      .srun_path = env_get(facts->env, "PATH"),
                                      .srun_library_path = env_get(facts->env, "LD_LIBRARY_PATH"),
                                      .looks_up_symbols = facts->status == STATUS_NOT_FOUND});
}

static const char *host_name(struct arena *arena)
{
    struct utsname system;

    return uname(&system) == 0 ? text_copy(arena, system.nodename) : "its own host";
}

static void read_facts(struct srun *srun, struct strings event)
{
    struct srun_facts *facts = &srun->facts;

    srun->pid = number32_or(event.items[EVENT_PID], 0);
    facts->trouble =
        (enum srun_trouble)(number32_or(event.items[EVENT_TROUBLE], 0) % SRUN_TROUBLE_COUNT);
    facts->status = (uint8_t)number32_or(event.items[EVENT_STATUS], 0);
    facts->line = srunline_of(srun->arena, srun_process_list(srun->arena, srun->pid, "cmdline"),
                              (struct strings){0});
    facts->env = srun_process_list(srun->arena, srun->pid, "environ");
    facts->export =
        step_export_of(srun->arena, &facts->line, env_value(facts->env, "SRUN_EXPORT_ENV"),
                       env_value(facts->env, "SLURM_EXPORT_ENV"));
    facts->host = host_name(srun->arena);
    srun->launcher = srun_silencing_launcher(srun->arena, srun->pid);
    facts->is_unheard = srun->launcher != 0;
}

/* srun's own options, or else those of sbatch or salloc, or else HPCCHECK. */
static const char *job_options_of(struct arena *arena, const struct srun_facts *facts)
{
    static const struct srun_option option = {"--hpccheck", sizeof "--hpc" - 1};
    const struct strings typed = srunline_values(arena, &facts->line, &option);
    const char *words = typed.count > 0 ? NULL : env_value(facts->env, REPEATED_OPTIONS_VARIABLE);

    for (size_t i = 0; i < typed.count; i++)
        words = job_options_join(arena, words, typed.items[i]);
    for (size_t i = 0; i < facts->env.count && !words; i++) {
        const char *entry = facts->env.items[i];
        if (strstr(entry, "_SLURM_SPANK_OPTION_hpccheck_hpccheck="))
            words = strchr(entry, '=') + 1;
    }
    return words ? words : env_value(facts->env, "HPCCHECK");
}

static bool find_policy(const struct srun *srun, struct strings arguments, struct policy *policy)
{
    struct arena *arena = srun->arena;
    const char *words = job_options_of(arena, &srun->facts);
    const struct cluster *cluster =
        cluster_read(arena, env_value(srun->facts.env, "SLURM_CONF"), NULL);
    const struct step_identity step =
        step_identity_complete((struct step_identity){.uid = getuid()}, srun->facts.env);
    const struct strings command = srunline_command(&srun->facts.line, 0);
    struct job_options job_options = {0};

    if (words && job_options_parse(arena, words, &job_options))
        return false;
    *policy =
        policy_select(arena,
                      settings_load(arena, strings_from(arguments, FIRST_SITE_ARGUMENT),
                                    "plugstack.conf", cluster_slurm_uid(cluster)),
                      &job_options, &step, strings_of(arena, command.items, command.count > 0));
    return policy_needs_inspection(policy) && policy_prints(policy);
}

static bool is_wanted(const struct policy *policy, enum check_id id)
{
    /* For a report, the nodes have looked the symbols up themselves. */
    return !policy_drops(policy, id) && !policy->job_options.skipped[id] &&
           !(id == CHECK_PROGRAM_LOAD && policy->job_options.report);
}

/* Every task of a step may run the same srun. On each of the first few nodes, the one that holds a
 * name in the kernel's abstract socket space speaks. The name is freed when its holder ends. */
static bool speaks_for_step(const struct srun *srun)
{
    const struct strings env = srun->facts.env;
    struct sockaddr_un name = {.sun_family = AF_UNIX};

    if (number32_or(env_get(env, "SLURM_NODEID"), 0) >= REPORTING_NODES)
        return false;
    (void)snprintf(name.sun_path + 1, sizeof name.sun_path - 1,
                   "hpccheck srun %ju %" PRIu32 ".%" PRIu32 " %" PRIu32, (uintmax_t)getuid(),
                   number32_or(env_get(env, "SLURM_JOB_ID"), 0),
                   number32_or(env_get(env, "SLURM_STEP_ID"), 0),
                   number32_or(env_get(env, "SLURM_NODEID"), 0));
    return bind(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0), (const struct sockaddr *)&name,
                sizeof name) == 0;
}

/* The scontrol beside srun, with srun's variables, reaches the same slurmctld. */
static pid_t start_scontrol(const struct srun *srun, int output)
{
    const char *own = srun_process_link(srun->arena, srun->pid, "exe");
    const char *const argv[] = {
        "scontrol", "--oneliner", "show", "step", env_get(srun->facts.env, "SLURM_JOB_ID"), NULL};
    posix_spawn_file_actions_t actions;
    pid_t pid = -1;

    if (!own || posix_spawn_file_actions_init(&actions) != 0)
        return -1;
    if (posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO) != 0 ||
        posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_RDWR, 0) != 0 ||
        posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDIN_FILENO) != 0 ||
        posix_spawn(&pid, path_from(srun->arena, path_directory(srun->arena, own), "scontrol"),
                    &actions, NULL, (char *const *)argv, (char *const *)srun->facts.env.items) != 0)
        pid = -1;
    posix_spawn_file_actions_destroy(&actions);
    return pid;
}

/* NULL unless the whole list came. */
static const char *list_steps(const struct srun *srun)
{
    struct text list = {.arena = srun->arena};
    char bytes[BUFSIZ];
    int ends[2];
    int status = -1;

    if (pipe2(ends, O_CLOEXEC) != 0)
        return NULL;

    const pid_t pid = start_scontrol(srun, ends[1]);
    close(ends[1]);
    for (ssize_t size = 0;
         list.length < MAX_STEP_LIST_BYTES && (size = read(ends[0], bytes, sizeof bytes)) > 0;)
        text_add_bytes(&list, bytes, (size_t)size);
    close(ends[0]);
    if (pid > 0)
        waitpid(pid, &status, 0);
    return status == 0 && list.length < MAX_STEP_LIST_BYTES ? text_string(&list) : NULL;
}

static bool srun_moves_on_within(unsigned seconds)
{
    struct pollfd closed = {.fd = STDOUT_FILENO};

    alarm(seconds + SCONTROL_SECONDS);
    return poll(&closed, 1, (int)seconds * 1000) != 0;
}

/* The step that cannot end before this srun does: the one around it, or else the one that the same
 * mpiexec has started. */
static bool find_dependent_step(const struct srun *srun, const char *list, struct listed_step *step)
{
    if (step_encloses(srun->facts.env)) {
        step->number = number32_or(env_get(srun->facts.env, "SLURM_STEP_ID"), 0);
        return true;
    }
    return step_list_first_running(srun->arena, list, step) &&
           srun_is_sibling(srun->arena, srun->pid, step->srun_pid);
}

/* While other steps run, the wait may yet end, so slurmctld is asked again, a few times. */
static bool waits_for_ever(const struct srun *srun)
{
    static const unsigned pauses_in_seconds[] = {0, 5, 60, 600};

    for (size_t i = 0; i < COUNT_OF(pauses_in_seconds); i++) {
        if (srun_moves_on_within(pauses_in_seconds[i]))
            return false;

        const char *list = list_steps(srun);
        struct listed_step step = {0};
        if (find_dependent_step(srun, list, &step) &&
            step_list_shows_deadlock(srun->arena, list, step.number, srun->pid))
            return true;
    }
    return false;
}

static void explain(struct arena *arena, void *context)
{
    const struct strings arguments = *(const struct strings *)context;
    const struct strings event = strings_split(arena, arguments.items[ARGUMENT_EVENT], ",");
    struct srun srun = {arena};
    struct findings findings = {.arena = arena};
    struct text message = {.arena = arena};
    struct policy policy;

    if (event.count != EVENT_FIELDS)
        return;
    read_facts(&srun, event);
    /* A site that has turned us off must not have its users' files read. */
    if (!find_policy(&srun, arguments, &policy))
        return;
    srun.facts.program = identify_as_task(arena, &srun.facts);
    check_inherited_setting_of_srun(&srun.facts, &findings);
    if (findings.count == 0 && srun.facts.program)
        check_program_load_of_srun(&srun.facts, &findings);

    const bool is_in_step = step_encloses(srun.facts.env);
    if (findings.count == 0 || !is_wanted(&policy, findings.items[0]->id) ||
        (is_in_step && !speaks_for_step(&srun)) ||
        (srun.facts.trouble == SRUN_WAITS && !waits_for_ever(&srun)))
        return;
    findings.items[0]->action = ACTION_WARN;
    message_add(&message, &policy, NULL, findings.items[0]);
    if (srun.launcher)
        dup2(srun_open_standard_error(arena, srun.launcher), STDERR_FILENO);
    (void)fputs(text_string(&message), stderr);
    if (!is_in_step)
        return;
    /* Nothing waits for this process once it has closed these. */
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        close(fd);
    sleep(SILENCE_SECONDS);
}

int srun_explain(int argc, char **argv)
{
    struct strings arguments = {(const char **)argv, (size_t)argc};

    if (argc < FIRST_SITE_ARGUMENT)
        return EX_USAGE;
    return arena_run(explain, &arguments) ? EX_OK : EX_SOFTWARE;
}
