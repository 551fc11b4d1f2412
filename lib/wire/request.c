/* A request is the protocol's version, and then its fields in the order of transfer_request(). */
#include "wire/request.h"

#include <signal.h>
#include <string.h>

#include "wire/stream.h"
#include "wire/version.h"

static enum mode transfer_mode(struct stream *stream, enum mode mode)
{
    return (enum mode)transfer_number(stream, mode, MODE_COUNT - 1);
}

static void transfer_rules(struct stream *stream, struct settings *settings)
{
    const struct rule *given = settings->rules;

    settings->rule_count = transfer_count(stream, settings->rule_count);
    settings->rules = arena_array(stream->arena, settings->rule_count, sizeof *settings->rules);
    for (size_t i = 0; i < settings->rule_count; i++) {
        struct rule rule = given ? given[i] : (struct rule){0};
        rule.mode = transfer_mode(stream, rule.mode);
        rule.selector = (enum selector)transfer_number(stream, rule.selector, SELECTOR_COUNT - 1);
        rule.patterns = transfer_strings(stream, rule.patterns);
        settings->rules[i] = rule;
    }
}

/* The inspector does not read the settings itself: the file may be readable only by root. */
static void transfer_settings(struct stream *stream, struct settings *settings)
{
    settings->mode = transfer_mode(stream, settings->mode);
    for (enum check_id id = 0; id < CHECK_COUNT; id++) {
        settings->has_action[id] = transfer_bool(stream, settings->has_action[id]);
        settings->action[id] =
            (enum action)transfer_number(stream, settings->action[id], ACTION_REFUSE);
        settings->skipped[id] = transfer_bool(stream, settings->skipped[id]);
    }
    transfer_rules(stream, settings);
    settings->allow_override = transfer_bool(stream, settings->allow_override);
    settings->memlock_min = transfer_64(stream, settings->memlock_min);
    settings->memlock_min_is_set = transfer_bool(stream, settings->memlock_min_is_set);
    settings->memlock_raise_hard = transfer_bool(stream, settings->memlock_raise_hard);
    settings->timeout_ms = transfer_32(stream, settings->timeout_ms);
    settings->watches = transfer_bool(stream, settings->watches);
    settings->reads_output = transfer_bool(stream, settings->reads_output);
    settings->trusted_plugins = transfer_strings(stream, settings->trusted_plugins);
    settings->logs = transfer_bool(stream, settings->logs);
    settings->logs_all_steps = transfer_bool(stream, settings->logs_all_steps);
    settings->log_file = transfer_string(stream, settings->log_file);
    settings->sysroot = transfer_string(stream, settings->sysroot);
    settings->contact = transfer_string(stream, settings->contact);
    settings->errors = transfer_strings(stream, settings->errors);
}

static void transfer_identity(struct stream *stream, struct step_identity *step)
{
    step->job = transfer_32(stream, step->job);
    step->id = transfer_32(stream, step->id);
    step->uid = transfer_32(stream, step->uid);
    step->tasks = transfer_32(stream, step->tasks);
    step->nodes = transfer_32(stream, step->nodes);
    step->node_index = transfer_32(stream, step->node_index);
}

static void transfer_task_end(struct stream *stream, struct task_end *end)
{
    struct dead_task *dead = &end->dead_task;

    end->launch_mode = transfer_mode(stream, end->launch_mode);
    dead->rank = transfer_32(stream, dead->rank);
    dead->signal = (int)transfer_number(stream, (uint64_t)dead->signal, SIGSYS);
    dead->exit_status = (uint8_t)transfer_number(stream, dead->exit_status, UINT8_MAX);
    dead->missing_command = transfer_string(stream, dead->missing_command);
    dead->left_mpi_open = transfer_bool(stream, dead->left_mpi_open);
    dead->reported_by_shell = transfer_bool(stream, dead->reported_by_shell);
    dead->is_parallel = transfer_bool(stream, dead->is_parallel);
    dead->shm.size = transfer_64(stream, dead->shm.size);
    dead->shm.used = transfer_64(stream, dead->shm.used);
    end->pid_count = transfer_count(stream, end->pid_count);
    if (!end->pids && end->pid_count > 0)
        end->pids = arena_array(stream->arena, end->pid_count, sizeof *end->pids);
    for (size_t i = 0; i < end->pid_count; i++)
        end->pids[i] = transfer_32(stream, end->pids[i]);
    end->run_seconds = transfer_32(stream, end->run_seconds);
    end->concludes = transfer_bool(stream, end->concludes);
    end->wait_status = transfer_32(stream, end->wait_status);
}

static void transfer_request(struct stream *stream, struct inspector_request *request)
{
    request->kind = (enum request_kind)transfer_number(stream, request->kind, REQUEST_KINDS - 1);
    request->started_us =
        (int64_t)transfer_number(stream, (uint64_t)request->started_us, INT64_MAX);
    transfer_settings(stream, &request->settings);
    request->job_options = transfer_string(stream, request->job_options);
    request->slurm_conf = transfer_string(stream, request->slurm_conf);
    request->slurm_plugin_directory = transfer_string(stream, request->slurm_plugin_directory);
    transfer_identity(stream, &request->step);
    request->local_tasks = transfer_32(stream, request->local_tasks);
    request->cpus = transfer_32(stream, request->cpus);
    request->cpus_per_task = transfer_32(stream, request->cpus_per_task);
    request->memory = transfer_64(stream, request->memory);
    request->argv = transfer_strings(stream, request->argv);
    request->env = transfer_strings(stream, request->env);
    request->srun_env = transfer_strings(stream, request->srun_env);
    request->process_map = transfer_string(stream, request->process_map);
    request->container = transfer_bool(stream, request->container);
    request->memlock_soft = transfer_64(stream, request->memlock_soft);
    request->memlock_hard = transfer_64(stream, request->memlock_hard);
    request->hard_limit_lifted = transfer_bool(stream, request->hard_limit_lifted);
    request->task_pid = transfer_32(stream, request->task_pid);
    request->stderr_device = transfer_64(stream, request->stderr_device);
    request->stderr_inode = transfer_64(stream, request->stderr_inode);
    for (size_t i = 0; i < COUNT_OF(request->outputs); i++) {
        request->outputs[i].path = transfer_string(stream, request->outputs[i].path);
        request->outputs[i].start = transfer_64(stream, request->outputs[i].start);
    }
    request->has_observations = transfer_bool(stream, request->has_observations);
    transfer_task_end(stream, &request->end);
}

struct text request_encode(struct arena *arena, const struct inspector_request *request)
{
    struct inspector_request copy = *request;
    struct text output = {.arena = arena};
    struct stream stream = {arena, &output};

    text_add_bytes(&output, protocol_version, sizeof protocol_version);
    transfer_request(&stream, &copy);
    return output;
}

bool request_decode(struct arena *arena, const char *bytes, size_t size,
                    struct inspector_request *request)
{
    struct stream stream = {arena, .input = bytes, .left = size};
    const char *version = stream_take(&stream, sizeof protocol_version);

    *request = (struct inspector_request){0};
    if (!version || memcmp(version, protocol_version, sizeof protocol_version) != 0)
        return false;
    transfer_request(&stream, request);
    return !stream.malformed && stream.left == 0;
}
