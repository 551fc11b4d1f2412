/* Standard error is srun's. Standard output is a pipe that srun closes once it has moved on. */
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/utsname.h>
#include <sysexits.h>
#include <syslog.h>
#include <unistd.h>

#include "base/bounds.h"
#include "base/capture.h"
#include "base/env.h"
#include "base/file.h"
#include "base/number.h"
#include "inspect/output.h"
#include "inspector.h"
#include "launcher_output.h"
#include "output/message.h"
#include "output/record.h"
#include "program/identify.h"
#include "rules/srun.h"
#include "slurm/cluster.h"
#include "slurm/output_files.h"
#include "slurm/step_list.h"
#include "slurm/variables.h"

enum {
    ARGUMENT_EVENT = 2,
    FIRST_SITE_ARGUMENT,
};

enum {
    EVENT_TROUBLE,
    EVENT_PID,
    EVENT_STATUS,
    EVENT_JOB,
    EVENT_STEP,
    EVENT_STARTED,
    EVENT_OUTPUT_SIZE,
    EVENT_ERROR_SIZE,
    EVENT_FIELDS,
};

enum {
    SCONTROL_SECONDS = 30,
    /* For how long after a message the step's other sruns on this node stay silent. */
    SILENCE_SECONDS = 2,
};

struct srun {
    struct arena *arena;
    pid_t pid;
    struct srun_facts facts;
    struct step step;
    struct job_options job_options;
    /* The launcher that has started srun and silenced it, or 0. */
    pid_t launcher;
};

static struct program *identify_as_task(const struct srun *srun)
{
    const struct srun_facts *facts = &srun->facts;
    const struct step *step = &srun->step;
    const char *moved = srunline_value(&step->line, "--chdir");

    if (facts->trouble != SRUN_TASKS_FAILED || step->container)
        return NULL;
    /* Any other failure is the program's own, and may come of a file system that hangs. */
    if (!step->export.variable || (!facts->is_unheard && facts->status != STATUS_NO_FILE &&
                                   facts->status != STATUS_NOT_FOUND))
        return NULL;
    if (moved && chdir(moved) != 0)
        return NULL;
    return program_identify(
        srun->arena,
        &(struct command_line){step->argv, step_export_apply(srun->arena, step->export, step->env),
                               .srun_path = env_get(step->env, "PATH"),
                               .srun_library_path = step->srun_library_path});
}

static const char *host_name(struct arena *arena)
{
    struct utsname system;

    return uname(&system) == 0 ? text_copy(arena, system.nodename) : "its own host";
}

static void read_facts(struct srun *srun, struct strings event)
{
    struct arena *arena = srun->arena;
    struct step *step = &srun->step;

    srun->pid = (pid_t)number32_or(event.items[EVENT_PID], 0);
    srun->launcher = launcher_that_silences(arena, srun->pid);
    srun->facts = (struct srun_facts){
        (enum srun_trouble)(number32_or(event.items[EVENT_TROUBLE], 0) % SRUN_TROUBLE_COUNT),
        (uint8_t)number32_or(event.items[EVENT_STATUS], 0), srun->launcher != 0};
    step_describe_in_srun(arena, step, process_list(arena, srun->pid, "cmdline", MAX_EXEC_BYTES),
                          process_list(arena, srun->pid, "environ", MAX_EXEC_BYTES));
    step->uid = getuid();
    step->node_name = host_name(arena);
    step->id = number32_or(event.items[EVENT_STEP], PENDING_STEP);
    if (step->id != PENDING_STEP)
        step->job = number32_or(event.items[EVENT_JOB], 0);
}

static const struct scan *scan_output(const struct srun *srun, struct strings event)
{
    struct arena *arena = srun->arena;
    const char *output = process_path(arena, srun->pid, "fd/1");
    const char *error = process_path(arena, srun->pid, "fd/2");
    const struct strings named =
        output_files_written(arena, &srun->step.line, srun->step.env, srun->step.job, srun->step.id,
                             (time_t)number_or(event.items[EVENT_STARTED], 0));
    struct scan *scan = scan_new(arena);

    for (size_t i = 0; i < named.count; i++)
        scan_edges(scan, named.items[i], 0);
    if (!text_is(file_link(arena, output), file_link(arena, error)))
        scan_edges(scan, output, number_or(event.items[EVENT_OUTPUT_SIZE], 0));
    scan_edges(scan, error, number_or(event.items[EVENT_ERROR_SIZE], 0));
    return scan;
}

/* NULL if the job's options are wrong, or there is nothing to say. */
static struct inspection *inspect_srun(struct srun *srun, struct strings event,
                                       struct strings site_arguments)
{
    struct arena *arena = srun->arena;
    const char *words = step_job_words(arena, &srun->step.line, srun->step.env);
    const char *conf = env_value(srun->step.env, "SLURM_CONF");
    const struct cluster *cluster = cluster_read(arena, conf, NULL);
    const uid_t slurm_user = cluster_slurm_uid(cluster);
    struct request request = {settings_load(arena, site_arguments, "plugstack.conf", slurm_user),
                              &srun->job_options,
                              &srun->step,
                              conf,
                              .moment = MOMENT_IN_SRUN,
                              .srun = &srun->facts};

    if (words && job_options_parse(arena, words, &srun->job_options))
        return NULL;

    const struct policy policy =
        policy_for(arena, request.settings, &srun->job_options, &srun->step,
                   (struct strings){srun->step.argv.items, srun->step.argv.count > 0});
    /* A site that has turned us off must not have its users' files read. */
    if (!policy_needs_inspection(&policy))
        return NULL;
    if (!srun->step.mpi)
        step_set_mpi(&srun->step, cluster->mpi_default);
    request.program = identify_as_task(srun);

    struct inspection *inspection = inspect(arena, &request);
    if (inspection->findings.count > 0 || srun->facts.trouble == SRUN_WAITS ||
        !request.settings->reads_output)
        return inspection;
    return inspect_output(arena, request, scan_output(srun, event));
}

/* Not to log=FILE, which only root can write. */
static void print_and_log(const struct srun *srun, const struct inspection *inspection)
{
    const char *record = record_make(srun->arena, inspection, RECORD_AFTERWARDS, 0);

    if (srun->launcher)
        dup2(launcher_open_standard_error(srun->arena, srun->launcher), STDERR_FILENO);
    (void)fputs(messages_of_findings(srun->arena, inspection), stderr);
    if (record) {
        openlog("hpccheck", 0, LOG_USER);
        syslog(LOG_NOTICE, "%s\n", record);
    }
}

/* Every task of a step may run the same srun. On each of the first few nodes, the one that holds a
 * name in the kernel's abstract socket space speaks. The name is freed when its holder ends. */
static bool speaks_for_step(const struct srun *srun)
{
    const struct strings env = srun->step.env;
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

/* NULL unless the whole list came. The scontrol beside srun, with srun's variables, reaches the
 * same slurmctld. */
static const char *list_steps(const struct srun *srun)
{
    struct arena *arena = srun->arena;
    const char *own = file_link(arena, process_path(arena, srun->pid, "exe"));
    const char *const argv[] = {
        path_from(arena, path_directory(arena, own ? own : "/"), "scontrol"),
        "--oneliner",
        "show",
        "step",
        env_get(srun->step.env, "SLURM_JOB_ID"),
        NULL};
    const struct capture list =
        capture_output(arena, argv, srun->step.env, SCONTROL_SECONDS * 1000);

    return list.is_whole && list.wait_status == 0 ? list.text : NULL;
}

static bool srun_moves_on_within(unsigned seconds)
{
    struct pollfd closed = {.fd = STDOUT_FILENO};

    alarm(seconds + SCONTROL_SECONDS + 1);
    return poll(&closed, 1, (int)seconds * 1000) != 0;
}

/* The step that cannot end before this srun does: the one around it, or else the one that the same
 * mpiexec has started. */
static bool find_dependent_step(const struct srun *srun, const char *list, struct listed_step *step)
{
    if (step_encloses(srun->step.env)) {
        step->number = number32_or(env_get(srun->step.env, "SLURM_STEP_ID"), 0);
        return true;
    }
    return step_list_first_running(srun->arena, list, step) &&
           process_parent(srun->arena, srun->pid) ==
               process_parent(srun->arena, (pid_t)step->srun_pid);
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
            step_list_shows_deadlock(srun->arena, list, step.number, (uint32_t)srun->pid))
            return true;
    }
    return false;
}

static void explain(struct arena *arena, void *context)
{
    const struct strings arguments = *(const struct strings *)context;
    const struct strings event = strings_split(arena, arguments.items[ARGUMENT_EVENT], ",");
    struct srun srun = {arena};

    if (event.count != EVENT_FIELDS)
        return;
    read_facts(&srun, event);

    const struct inspection *inspection =
        inspect_srun(&srun, event, strings_from(arguments, FIRST_SITE_ARGUMENT));
    const bool is_in_step = step_encloses(srun.step.env);
    if (!inspection || inspection->findings.count == 0 || (is_in_step && !speaks_for_step(&srun)) ||
        (srun.facts.trouble == SRUN_WAITS && !waits_for_ever(&srun)))
        return;
    print_and_log(&srun, inspection);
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
