/* What is said after a task has died, and the processor that it names. */
#include <signal.h>

#include "base/number.h"
#include "scenario.h"

#define V2 "fpu lm sse2 cx16 lahf_lm popcnt pni sse4_1 sse4_2 ssse3"
#define V3 V2 " avx avx2 bmi1 bmi2 f16c fma abm movbe xsave"
#define V4 V3 " avx512f avx512bw avx512cd avx512dq avx512vl"

static const struct {
    const char *cpuinfo;
    struct processor processor;
} processors[] = {
    {"model\t: 49\nmodel name\t: EPYC: 7742\nflags\t\t: " V3 "\n\nmodel name\t: other\n",
     {"EPYC: 7742", "x86-64-v3", "AVX-512"}},
    {"model name\t: Xeon\r\nflags\t: " V4, {"Xeon", "x86-64-v4", NULL}},
    {"model name\t: Phi\nflags\t: " V3 " avx512f avx512cd\n", {"Phi", "x86-64-v3", "AVX-512"}},
    {"model name\t: Sandy\nflags\t: " V2 " avx\n", {"Sandy", "x86-64-v2", "AVX2"}},
    {"Features\t: fp asimd\nCPU implementer\t: 0x41\nCPU part\t: 0xd0c\n",
     {"Arm (implementer 0x41, part 0xd0c)", NULL, "SVE"}},
    {"processor\t: 0\ncpu\t\t: POWER9\n", {"POWER9", NULL, NULL}},
    {"", {0}},
};

TEST_ROWS(a_processor_is_named_with_what_it_lacks, processors)
{
    const struct node *node = node_new(test_arena, ".");

    assert_text(processor_read(test_arena, node).name, NULL);
    put_file("proc/cpuinfo", row->cpuinfo);

    const struct processor processor = processor_read(test_arena, node);
    assert_text(processor.name, row->processor.name);
    assert_text(processor.level, row->processor.level);
    assert_text(processor.lacks, row->processor.lacks);
}

static struct findings after_death(struct scenario *scenario, const char *line, int signal,
                                   struct survivors survivors)
{
    const struct dead_task task = {1, signal, .is_parallel = true};

    scenario->step.line = srunline_of(test_arena, words_of(line));
    return scenario_check_death(scenario, &task, &survivors);
}

static const struct {
    const char *scenario;
    const char *line;
    const char *conf;
    bool may_wait;
} exit_policies[] = {
    {"", "srun ./app", "", true},
    {"none", "srun ./app", "KillOnBadExit=0\nWaitTime=0\n", true},
    {"", "srun --wait-all-nodes=1 -W0 ./app", "WaitTime=9", true},
    {"none asked", "srun ./app", "", false},
    {"layout=1", "srun ./app", "", false},
    {"", "srun -lK ./app", "", false},
    {"", "srun -K0 ./app", "", false},
    {"", "srun --kill ./app", "", false},
    {"", "srun --wait 30 ./app", "", false},
    {"SLURM_KILL_BAD_EXIT=1", "srun ./app", "", false},
    {"SLURM_WAIT=5", "srun ./app", "", false},
    {"", "srun ./app", "killonbadexit=1", false},
    {"", "srun ./app", "WaitTime=60", false},
};

TEST_ROWS(ranks_are_left_waiting_only_if_nothing_ends_the_step, exit_policies)
{
    struct scenario *scenario = scenario_new(row->scenario);

    put_file("slurm.conf", row->conf);
    scenario->facts.cluster = cluster_read(test_arena, "slurm.conf", NULL);
    ck_assert_uint_eq(after_death(scenario, row->line, SIGKILL, (struct survivors){1}).count,
                      row->may_wait);
}

static const struct {
    int signal;
    uint64_t used;
    uint64_t soft;
    uint64_t hard;
    /* NULL if the stack must not be mentioned. */
    const char *advice;
} stacks[] = {
    {SIGSEGV, 4 * MIB, 8 * MIB, UNLIMITED, "`ulimit -s unlimited`"},
    {SIGSEGV, 4 * MIB, 8 * MIB, 16 * MIB, "`ulimit -s 16384`"},
    {SIGSEGV, 4 * MIB, 8 * MIB, 8 * MIB, "LimitSTACK"},
    {SIGSEGV, 132 * KIB, 8 * MIB, UNLIMITED, NULL},
    {SIGSEGV, 4 * GIB, UNLIMITED, UNLIMITED, NULL},
    {SIGSEGV, 0, 0, 0, NULL},
    {SIGFPE, 4 * MIB, 8 * MIB, UNLIMITED, NULL},
};

TEST_ROWS(the_stack_is_mentioned_only_if_it_is_limited_and_deep, stacks)
{
    const struct survivors survivors = {1, NULL, row->used, row->soft, row->hard};
    const struct findings findings =
        after_death(scenario_new(""), "srun ./app", row->signal, survivors);

    if (row->advice)
        assert_has(findings.items[0]->doubt, row->advice);
    else
        assert_text(findings.items[0]->doubt, NULL);
}
