/* The request and the plan, as they pass between the plugin and the inspector. */
#include <unistd.h>

#include "unit.h"
#include "wire/plan.h"
#include "wire/request.h"

static struct strings list_of(const char *text)
{
    return strings_fields(test_arena, text, " ");
}

static struct inspector_request full_request(void)
{
    const char *site = "mode=fix action.shm-space=refuse skip=pmi-mapping,nonsense "
                       "warn_nodes=n[1-4],gpu* allow_override=no memlock_min=1G "
                       "memlock_raise_hard=yes timeout=2s log=/log sysroot=/ contact=desk";

    return (struct inspector_request){
        .kind = REQUEST_TASK_END,
        .started_us = 1,
        .settings = *settings_load(test_arena, list_of(site), "line", getuid()),
        .job_options = "report",
        .slurm_plugin_directory = "",
        .step = {2, 3, 4, 5, 6, UINT32_MAX},
        .argv = list_of("app  last"),
        .env = list_of("LD_PRELOAD=\xff\n"),
        .memlock_hard = UINT64_MAX,
        .end = {.dead_task.shm.used = 7,
                .pids = arena_alloc(test_arena, sizeof(uint32_t)),
                .pid_count = 1},
    };
}

static bool decodes(const char *bytes, size_t size)
{
    return request_decode(test_arena, bytes, size, &(struct inspector_request){0});
}

TEST(a_request_arrives_as_it_was_sent)
{
    const struct inspector_request sent = full_request();
    const struct text bytes = request_encode(test_arena, &sent);
    struct inspector_request got;

    ck_assert(request_decode(test_arena, bytes.data, bytes.length, &got));
    ck_assert(got.kind == REQUEST_TASK_END && got.started_us == 1 &&
              got.memlock_hard == UINT64_MAX);
    ck_assert_mem_eq(&got.step, &sent.step, sizeof got.step);
    assert_text(got.slurm_conf, NULL);
    assert_text(got.slurm_plugin_directory, "");
    assert_text(strings_join(test_arena, got.argv, "|"), "app||last");
    assert_text(got.argv.items[got.argv.count], NULL);
    assert_text(got.env.items[0], "LD_PRELOAD=\xff\n");
    ck_assert(got.srun_env.count == 0 && got.end.dead_task.shm.used == 7 && got.end.pid_count == 1);
}

TEST(the_settings_arrive_as_they_were_read)
{
    const struct inspector_request sent = full_request();
    const struct text bytes = request_encode(test_arena, &sent);
    struct inspector_request got;
    const struct settings *settings = &got.settings;

    ck_assert(request_decode(test_arena, bytes.data, bytes.length, &got));
    ck_assert(settings->mode == MODE_FIX && settings->has_action[CHECK_SHM_SPACE] &&
              settings->action[CHECK_SHM_SPACE] == ACTION_REFUSE);
    /* The valid part of a list takes effect even though the line is an error. */
    ck_assert(settings->skipped[CHECK_PMI_MAPPING] && settings->errors.count == 1);
    ck_assert(settings->rule_count == 1 && settings->rules[0].mode == MODE_WARN &&
              settings->rules[0].selector == SELECT_NODES);
    assert_text(strings_join(test_arena, settings->rules[0].patterns, " "), "n[1-4] gpu*");
    ck_assert(!settings->allow_override && settings->memlock_min == 1U << 30 &&
              settings->memlock_min_is_set && settings->memlock_raise_hard &&
              settings->timeout_ms == 2000 && settings->logs);
    assert_text(settings->log_file, "/log");
    assert_text(settings->sysroot, "/");
    assert_text(settings->contact, "desk");
}

TEST(a_request_that_is_cut_or_longer_or_of_another_version_is_rejected)
{
    const struct inspector_request sent = full_request();
    struct text bytes = request_encode(test_arena, &sent);
    const size_t size = bytes.length;

    text_add(&bytes, "x");
    for (size_t length = 0; length <= bytes.length; length++)
        ck_assert_msg(decodes(bytes.data, length) == (length == size), "%zu bytes", length);
    bytes.data[strlen(PROTOCOL_VERSION_START)]++;
    ck_assert(!decodes(bytes.data, size));
}

TEST(a_plan_with_a_part_outside_it_is_rejected)
{
    struct plan *plan = arena_alloc(test_arena, sizeof *plan);

    ck_assert(!plan_is_whole(plan, plan_bytes(plan)));
    plan_start(plan);
    ck_assert(plan_put_string(plan, PLAN_RECORD, "record"));
    ck_assert(plan_is_whole(plan, plan_bytes(plan)));
    ck_assert(!plan_is_whole(plan, plan_bytes(plan) - 1));
    plan->size[PLAN_RECORD]--;
    ck_assert(!plan_is_whole(plan, plan_bytes(plan)));
    plan->size[PLAN_RECORD] = UINT32_MAX;
    ck_assert(!plan_is_whole(plan, plan_bytes(plan)));
}
