/* torchrun's command line, the checks on it, and what its sockets show. */
#include "base/file.h"
#include "command/python.h"
#include "output/planner.h"
#include "process/rendezvous.h"
#include "program/identify.h"
#include "scenario.h"

#define RUN "python -m torch.distributed.run "
#define STATIC RUN "--nnodes 2 --master_addr n1 "
#define C10D RUN "--nnodes 2 --rdzv_backend c10d --rdzv_endpoint n1 "
#define ACCELERATE "python -m accelerate.commands.launch "
#define MACHINES ACCELERATE "--multi_gpu --num_machines 2 --main_process_ip n1 "

static struct scenario *launch_of(const char *words, const char *command)
{
    struct scenario *scenario =
        scenario_new(text_format(test_arena,
                                 "layout=1,1 HOME=%s SLURM_STEP_NODELIST=n[1-2] "
                                 "SLURM_JOB_NODELIST=n[1-2] SLURM_SUBMIT_HOST=login %s",
                                 path_real(test_arena, "."), words));

    scenario->command.argv = words_of(command);
    scenario->program.unknown = "it is a launcher";
    program_describe_python(test_arena, &scenario->program);
    return scenario;
}

static const struct {
    const char *variables;
    const char *command;
    /* The backend, the group's sizes, the rank and the endpoint. NULL if the launch is unknown. */
    const char *read;
} lines[] = {
    {"", RUN "a.py --nnodes 2", "static 1:1 0 127.0.0.1 29500"},
    {"", RUN "--nnode=3 --node-r 2 --master-addr h -m a", "static 3:3 2 h 29500"},
    {"", RUN "--nnodes 1:3 --rdzv-endpoint h:1 -r3 -t 3 a", "static 3:3 0 h 1"},
    {"", RUN "--nnodes 1:3 --rdzv-backend c10d --master-addr h a", "c10d 1:3 0 localhost 29400"},
    {"", C10D "--rdzv_endpoint [::1]:7 -- a", "c10d 2:2 0 ::1 7"},
    {"", STATIC "--standalone a", "c10d 2:2 0 localhost 0"},
    {"PET_NNODES=4 PET_NODE_RANK=1", STATIC "a", "static 2:2 1 n1 29500"},
    {"PET_STANDALONE=0 MASTER_ADDR=h", RUN "a", "static 1:1 0 127.0.0.1 29500"},
    {"", MACHINES "--machine-rank 1 --fsdp_version 2 a", "static 2:2 1 n1 29500"},
    {"", MACHINES "--rdzv_backend c10d a", "c10d 2:2 0 n1 29500"},
    {"", RUN "--nnodes 2"},
    {"", RUN "--later a"},
    {"", RUN "--master h a"},
    {"", RUN "--help a"},
    {"", RUN "--nnodes 3:2 a"},
    {"", RUN "--node-rank x a"},
    {"", RUN "--rdzv-endpoint h a"},
    {"", RUN "--rdzv-endpoint h:65536 a"},
    {"", C10D "--rdzv-backend etcd a"},
    {"", C10D "--rdzv-conf store_type=file a"},
    {"", MACHINES "--cpu a"},
    {"", MACHINES "--config_file missing a"},
    {"", MACHINES "--same_network --rdzv_backend c10d a"},
    {"PET_STANDALONE=1", MACHINES "a"},
    {"", ACCELERATE "--num_machines 2 --main_process_ip n1 a"},
    {"", "python -m accelerate.commands.accelerate_cli env"},
    {"", "python torchrun a"},
};

TEST_ROWS(a_command_line_gives_its_rendezvous_or_is_unknown, lines)
{
    put_file("torchrun", "import site_launcher\n");

    const struct torch *torch = &launch_of(row->variables, row->command)->torch;
    assert_text(torch->launcher ? text_format(test_arena, "%s %u:%u %u %s %u",
                                              torch->is_static ? "static" : "c10d", torch->fewest,
                                              torch->most, torch->rank, torch->host, torch->port)
                                : NULL,
                row->read);
}

static const struct {
    const char *more;
    bool is_known;
} configs[] = {
    {"distributed_type: MULTI_GPU\n", true},
    {"# c\ndistributed_type: 'FSDP' # c\nfsdp_config:\n  num_machines: 9\ntpu_env: []\n", true},
    {"distributed_type: DEEPSPEED\n", false},
    {"distributed_type: MULTI_GPU\nrdzv_backend: c10d\n", false},
    {"distributed_type: MULTI_GPU\nnum_machines: 1\n", false},
    {"distributed_type: MULTI_GPU\n<<: *other\n", false},
};

TEST_ROWS(accelerate_takes_the_rest_from_its_default_file, configs)
{
    put_file(".cache/huggingface/accelerate/default_config.yaml",
             text_format(test_arena,
                         "compute_environment: LOCAL_MACHINE\nnum_machines: 4\n"
                         "main_process_ip: \"h\"\n%s",
                         row->more));
    ck_assert_uint_eq(launch_of("", ACCELERATE "a")->torch.most, row->is_known ? 4 : 0);
}

static const struct {
    const char *line;
    const char *python;
} preambles[] = {
    {"/e/bin/python \"$0\" \"$@\"\n' '''", "/e/bin/python"},
    {"\"/a b/python3.12\" \"$0\" \"$@\" #'''", "/a b/python3.12"},
    {"\"$(dirname -- \"$(realpath -- \"$0\")\")\"/'python3' \"$0\" \"$@\"\n", "/python3"},
    {"\"$HOME/python\" \"$0\" \"$@\"\n"},
    {"/e/python \"$0\" \"$@\" --nnodes 2\n"},
    {"/bin/perl \"$0\" \"$@\"\n"},
    {"\"/e/python"},
};

TEST_ROWS(an_installers_shell_preamble_leads_to_its_python, preambles)
{
    put_file("tool", text_format(test_arena, "#!/bin/sh\n'''exec' %s", row->line));

    const char *python = python_behind_shell(test_arena, "tool");
    ck_assert(row->python ? text_ends(python, row->python) : !python);
}

static const char *findings_text(struct scenario *scenario)
{
    const struct findings findings = scenario_check(scenario);
    struct text text = {.arena = test_arena};

    for (size_t i = 0; i < findings.count; i++) {
        const struct finding *finding = findings.items[i];
        text_addf(&text, "%s %s: %s: %s\n", action_names[finding->proposed],
                  checks[finding->id]->id, finding->found, cures_text(finding));
    }
    return text.data;
}

static void expect(struct scenario *scenario, const char *part)
{
    if (part)
        assert_has(findings_text(scenario), part);
    else
        assert_text(findings_text(scenario), NULL);
}

static const struct {
    const char *words;
    const char *command;
    /* NULL for silence. */
    const char *says;
} launches[] = {
    {"", STATIC "--node_rank 0 a", "refuse torchrun-rank"},
    {"PET_NODE_RANK=0", STATIC "a", "refuse torchrun-rank"},
    {"", STATIC "a", "fix torchrun-rank"},
    {"layout=2,2", STATIC "a", "add --ntasks=2 to this srun"},
    {"", STATIC "--master_addr n2.site a", "refuse torchrun-rank"},
    {"", STATIC "--master_addr n21 a", "fix torchrun-rank"},
    {"", MACHINES "--machine_rank 0 a", "refuse torchrun-rank"},
    {"", MACHINES "a"},
    {"layout=1", STATIC "--node_rank 0 a"},
    {"", C10D "--node_rank 0 a"},
    {"", C10D "--rdzv_endpoint 127.0.1.1:5 a", "with --rdzv_endpoint=n1:5"},
    {"", RUN "--nnodes 2 a", "put `--master_addr=n1` just after torch.distributed.run"},
    {"PET_STANDALONE=1", C10D "a", "unset PET_STANDALONE"},
    {"", C10D "--rdzv_endpoint 127.example a"},
    {"", C10D "--rdzv_endpoint localhost --rdzv_conf is_host=0 a"},
    {"", C10D "--rdzv_endpoint localhost --nnodes 1:2 a"},
    {"layout=2,2", C10D "--rdzv_endpoint localhost a"},
    {"layout=2,2", C10D "a", "warn torchrun-tasks"},
    {"", C10D "--nnodes 1 a", "with --nnodes=2"},
    {"layout=2,2", C10D "--max_restarts 3 a"},
    {"layout=2,2", C10D "--nnodes 4 a"},
    {"", C10D "--nnodes 3 a"},
    {"", RUN "a", "if they are separate runs"},
    {"none asked", RUN "a"},
    {"", RUN "--standalone a"},
    {"", RUN "--nnodes 1 a"},
    {"layout=2,2", RUN "--rdzv_backend c10d --rdzv_endpoint localhost:0 a"},
    {"layout=2", RUN "a", "--ntasks=1"},
    {"layout=2,2", RUN "--nnodes 1 a", "put `--rdzv_backend=c10d --rdzv_endpoint=n1:29500` just"},
    {"layout=2", RUN "--standalone a"},
    {"layout=2", RUN "--master_port 0 a"},
    {"layout=2 none asked", RUN "a"},
};

TEST_ROWS(a_launch_is_judged_by_its_rendezvous, launches)
{
    expect(launch_of(row->words, row->command), row->says);
}

TEST(a_prolog_may_set_any_of_the_variables)
{
    struct scenario *scenario = launch_of("", RUN "--nnodes 2 --node_rank 0 a");

    scenario->cluster.task_prolog = "prolog.sh";
    expect(scenario, "warn torchrun-rank");
    expect(scenario, "warn torchrun-endpoint");
}

TEST(tasks_with_commands_of_their_own_are_not_judged_as_one)
{
    struct scenario *scenario = launch_of("", STATIC "--node_rank 0 a");

    scenario->step.line = srunline_of(test_arena, words_of("srun --multi-prog file"));
    expect(scenario, NULL);
    scenario->step.line = srunline_of(test_arena, words_of("srun a : b"));
    expect(scenario, NULL);
}

TEST(each_task_is_given_its_own_rank)
{
    struct scenario *scenario = launch_of("layout=2,2", STATIC "--nnodes 4 a");
    struct plan *plan = arena_alloc(test_arena, sizeof *plan);

    scenario->step.ranks = words_of("1 3");
    ck_assert(plan_make(test_arena, scenario_inspect(scenario, "", NULL), 0, plan));
    assert_text(strings_join(test_arena, plan_edits(test_arena, plan, 0), " "), "PET_NODE_RANK=1");
    assert_text(strings_join(test_arena, plan_edits(test_arena, plan, 1), " "), "PET_NODE_RANK=3");
}

static const struct {
    const char *words;
    const char *command;
    struct rendezvous seen;
    const char *says;
} running[] = {
    {"", C10D "a", {false, {true, true, true, 2}}, "IDs probably differ"},
    {"", STATIC "a", {false, {true, true, true, 2}}, "share a rank"},
    {"", C10D "--nnodes 3 a", {false, {true, true, true, 2}}, "only 2 tasks"},
    {"", C10D "a", {false, {true, true, true, 1}}, "from this node alone: look for"},
    {"", C10D "--rdzv_endpoint login a", {false, {true}}, "where the job was submitted"},
    {"", C10D "--rdzv_endpoint login a", {false, {true, true}}, "at login:29400: look for"},
    {"", C10D "--standalone a", {false}, "cannot be seen; --standalone makes"},
    {"", C10D "--nnodes 2:4 a", {false, {true, true, true, 2}}},
    {"layout=2,2", C10D "a", {false, {true, true, true, 4}}},
    {"", C10D "a", {true}},
    {"layout=2,2", C10D "a", {true}, "warn torchrun-tasks"},
    {"layout=1,1,1,1", C10D "a", {true}},
    {"", RUN "a", {true}, "warn torchrun-tasks"},
    {"layout=2", RUN "a", {true}},
    {"names-node-id", RUN "a", {true}},
    {"names-node-id layout=2,2", C10D "a", {true}, "warn torchrun-tasks"},
};

TEST_ROWS(a_running_launcher_is_judged_by_what_was_seen, running)
{
    struct scenario *scenario = launch_of(row->words, row->command);

    scenario->facts.moment = MOMENT_WHILE_RUNNING;
    scenario->facts.rendezvous = &row->seen;
    expect(scenario, row->says);
}

TEST(the_tables_of_sockets_show_who_has_reached_a_port)
{
    static const char table[] =
        "sl local_address rem_address st queues timer retransmits uid timeout inode\n"
        "0: 0B0200C0:9000 0B0200C0:0050 01 0 0 0 0 0 7\n"
        "1: 0B0200C0:0050 0D0200C0:9000 06 0 0 0 0 0 0\n"
        "0: 00000000000000000000000000000000:0050 00000000000000000000000000000000:0000 0A 0 0 0 0 "
        "0 8\n"
        "1: 0000000000000000FFFF00000B0200C0:0050 0000000000000000FFFF00000B0200C0:9000 01 0 0 0 0 "
        "0 9\n"
        "2: 0000000000000000FFFF00000B0200C0:0050 0000000000000000FFFF00000C0200C0:9000 01 0 0 0 0 "
        "0 10\n";
    const struct port_use use = port_use_parse(test_arena, table, words_of("socket:[7]"), 80);

    ck_assert(use.is_client && use.is_listening && use.clients == 2);
    assert_text(strings_join(test_arena, use.peers, " "), "192.0.2.12");
    ck_assert(!port_use_parse(test_arena, table, words_of("socket:[8]"), 80).is_client);
    ck_assert(!port_use_parse(test_arena, table, words_of("socket:[7]"), 81).is_listening);
}
