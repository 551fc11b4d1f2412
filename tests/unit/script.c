/* Which shell scripts count as wrappers, and what they are found to do. */
#include "base/bounds.h"
#include "base/env.h"
#include "base/file.h"
#include "command/resolve.h"
#include "program/runtime.h"
#include "unit.h"

static bool never_starts_mpi(struct arena *arena, const char *path)
{
    (void)arena, (void)path;
    return false;
}

/* None of these files is run. */
static void make_files(void)
{
    static const char *const names[] = {"app", "other", "bin/numactl", "bin/mpirun", "script"};

    for (size_t i = 0; i < COUNT_OF(names); i++) {
        put_file(names[i], "");
        ck_assert_int_eq(chmod(names[i], 0755), 0);
    }
}

/* On a node with four tasks. Commas separate the variables. Returns why the program is unknown, or
 * NULL. */
static const char *resolve(struct strings argv, const char *variables, struct command *command)
{
    const struct resolve_hints hints = {runtime_is_launcher, never_starts_mpi,
                                        runtime_is_tuning_variable, 4, runtime_is_python_launcher};
    const char *env = text_format(test_arena, "%s,PATH=bin:/usr/bin:/bin,HOME=/home,SLURM_JOB_ID=7",
                                  variables ? variables : "");

    *command = (struct command){.argv = argv, .env = strings_split(test_arena, env, ",")};

    const struct unknown unknown = command_resolve(test_arena, command, &hints);
    command->unknown_kind = unknown.kind;
    return unknown.why;
}

/* The script is run as `./script ./app a`, by bash unless it has a #! line. */
static const char *follow(const char *text, const char *variables, struct command *command)
{
    make_files();
    put_file("script", holds(text, "#!") ? text : text_format(test_arena, "#!/bin/bash\n%s", text));
    return resolve(words_of("./script ./app a"), variables, command);
}

static const struct {
    const char *text;
    /* What the program gets: NAME=VALUE; NAME? if that cannot be told; or NAME if it is unset. */
    const char *setting;
    /* The sign of a farm; NULL for none. */
    const char *difference;
    const char *variables;
} wrappers[] = {
    {"exec \"$@\"", "HOME=/home"},
    {"\"$@\" 2>&1\n\n# the end, d\xc3\xa9j\xc3\xa0", "HOME=/home"},
    {"#!/bin/dash -eu\nA=1 $*\n", "A=1"},
    {"#!/usr/bin/env bash\nset -euo pipefail\nA=1\nexec $@\n", "A"},
    {"program=$1; shift; unset HOME; exec \"$program\" \"$@\"", "HOME"},
    {"ulimit -s unlimited\necho rank $SLURM_PROCID on $HOSTNAME\nexec ./app a", "HOME=/home"},
    {"export A=job$SLURM_JOB_ID.${B:-x}; exec env C=1 \"$@\"", "A=job7.x"},
    {"export I_MPI_PMI_LIBRARY=/lib/pmi.so; \"$@\"", "I_MPI_PMI_LIBRARY=/lib/pmi.so"},
    {"[ -z \"$DEBUG\" ] || . ./debug; \"$@\"", "HOME=/home"},
    {"exec \"$@\"", "HOME=/home", NULL, "BASH_ENV=,ENV=/file,SSH_CLIENT=x"},
    {"#!/bin/dash\nexec \"$@\"", "HOME=/home", NULL, "BASH_ENV=/file"},
    {"export CUDA_VISIBLE_DEVICES=$SLURM_LOCALID\nexec $*", "CUDA_VISIBLE_DEVICES?"},
    {"export CUDA_VISIBLE_DEVICES=$((3 - SLURM_LOCALID)); $*", "CUDA_VISIBLE_DEVICES?"},
    {"export HIP_VISIBLE_DEVICES=$((SLURM_PROCID % 8)); $*", "HIP_VISIBLE_DEVICES?"},
    {"n=${OMPI_COMM_WORLD_LOCAL_RANK:-$SLURM_LOCALID}\nnics=(a b c d)\n"
     "UCX_NET_DEVICES=${nics[$n]}:1 exec numactl -N $n --membind=$n \"$@\"",
     "UCX_NET_DEVICES?"},
    {"case $SLURM_LOCALID in\n[01]) export UCX_NET_DEVICES=a; numactl -N 0 $@ ;;\n"
     "2|3) taskset -c 8-15 $@ ;;\n*) exit 1\nesac",
     "UCX_NET_DEVICES?"},
    {"if [[ $SLURM_LOCALID -lt 2 ]]; then node=0; else node=1; fi; numactl -N$node \"$@\"", "node"},
    {"[ -f /flag ] && export A=1; \"$@\"", "A?"},
    {"export CASE=$SLURM_LOCALID; \"$@\"", "CASE?", "./script sets CASE from SLURM_LOCALID"},
    {"n=$((SLURM_PROCID + 1)); CASE=in.$n \"$@\"", "CASE?", "sets CASE from SLURM_PROCID"},
    {"CASE=$SLURM_PROCID; \"$@\"", "CASE?", "sets CASE from SLURM_PROCID", "CASE=exported"},
    {"[ $SLURM_PROCID = 0 ] || export CASE=b; \"$@\"", "CASE?", "sets CASE from SLURM_PROCID"},
    {"export SEED=$RANDOM; \"$@\"", "SEED?", "sets SEED from RANDOM"},
    {"export CASE=\"$CUDA_VISIBLE_DEVICES\"; \"$@\"", "CASE?", "from CUDA_VISIBLE_DEVICES"},
    {"n=$SLURM_LOCALID; export CUDA_VISIBLE_DEVICES=$n\n"
     "exec dash -c 'CASE=$CUDA_VISIBLE_DEVICES \"$@\"' dash \"$@\"",
     "CASE?", "dash -c sets CASE from"},
};

TEST_ROWS(a_script_that_only_sets_variables_is_a_wrapper, wrappers)
{
    struct command command;
    const char *name = text_slice(test_arena, row->setting, strcspn(row->setting, "=?"));
    const char *rest = row->setting + strlen(name);

    assert_text(follow(row->text, row->variables, &command), NULL);
    assert_text(strings_join(test_arena, command.argv, " "), "./app a");
    assert_text(env_get(command.env, name), *rest == '=' ? rest + 1 : NULL);
    ck_assert(strings_has(command.uncertain, name) == (*rest == '?'));
    ck_assert(command_overrides(&command, name) != text_is(row->setting, "HOME=/home"));
    if (row->difference)
        assert_has(command.task_difference, row->difference);
    else
        assert_text(command.task_difference, NULL);
}

static const struct {
    const char *text;
    const char *why;
    const char *variables;
} others[] = {
    {". ./setup\n\"$@\"", "./script is a script that uses \".\" (line 2)"},
    {"source setup; \"$@\"", "uses \"source\""},
    {"module load mpi\n\"$@\"", "goes on after it runs module"},
    {"module load mpi\n\"$@\"", "calls the exported function module",
     "BASH_FUNC_module%%=() { :; }"},
    {"\"$@\"", "first runs the file that BASH_ENV names", "BASH_ENV=/file"},
    {"\"$@\"", "starts with SHELLOPTS set", "SHELLOPTS=noexec"},
    {"set -x; \"$@\"", "uses \"set\"", "PS4=$(date)"},
    {"[ $SLURM_PROCID = 0 ] || exit 0; \"$@\"", "uses \"exit\""},
    {"if [ $SLURM_LOCALID -lt 3 ]; then \"$@\"; fi", "may end without starting a program"},
    {"set -e; [ -f input ]; \"$@\"", "may stop under set -e"},
    {"set -u; A=$ABSENT; \"$@\"", "may stop under set -u"},
    {"A=${ABSENT:?}; \"$@\"", "an expansion that is not understood"},
    {"A=$((1 / SLURM_LOCALID)); \"$@\"", "arithmetic that may fail"},
    {"A=$((B)); \"$@\"", "arithmetic that may fail", "B=x[$(date)]"},
    {"cd /; \"$@\"; exit $?", "uses \"cd\""},
    {"\"$@\"; exit $?", "goes on after it runs ./app"},
    {"\"$@\" || ./other", "goes on after it runs ./app"},
    {"! \"$@\"", "expects its program to fail"},
    {"\"$@\" &", "in the background"},
    {"\"$@\" | tee log", "has a pipe"},
    {"\"$@\" <input", "has a redirection"},
    {"\"$@\" >out.$SLURM_PROCID", "has a redirection"},
    {"A=$(hostname); \"$@\"", "runs another command"},
    {"for i in 1 2; do \"$@\"; done", "uses \"for\""},
    {"ulimit -l 64; \"$@\"", "uses \"ulimit\""},
    {"export LD_LIBRARY_PATH=/lib; \"$@\"", "changes LD_LIBRARY_PATH"},
    {"LD_PRELOAD=x.so \"$@\"", "changes LD_PRELOAD"},
    {"unset LD_LIBRARY_PATH; \"$@\"", "changes LD_LIBRARY_PATH"},
    {"PATH=/bin; \"$@\"", "changes PATH"},
    {"IFS=/; $*", "changes IFS"},
    {"export PMI_RANK=$SLURM_PROCID; \"$@\"", "gives PMI_RANK a value that cannot be told"},
    {"export UCX_TLS=${UCX_TLS:-tcp}; \"$@\"", "gives UCX_TLS a value that cannot be told"},
    {"[ -z \"$I_MPI_PMI_LIBRARY\" ] || exit; \"$@\"", "uses \"exit\""},
    {"\"$@\" in.$SLURM_PROCID", "may not give every task the same command"},
    {"[ $SLURM_LOCALID = 3 ] && exec ./other; \"$@\"", "may not give every task the same command"},
    {"\"$@\" *.in", "words cannot be told"},
    {"/absent/numactl -l \"$@\"", "runs /absent/numactl, which is missing"},
    {"#!/bin/bash -l\n\"$@\"", "has the option -l"},
    {"#!/bin/dash\nA=(1 2); \"$@\"", "has a function or a subshell"},
    {"#!/bin/zsh\n\"$@\"", "may run anything"},
    {"#!/bin/bash\r\nexec \"$@\"\r\n", "has CRLF line ends"},
    {"exec \"$@\"\r\n", "carriage return"},
    {"\xef\xbb\xbf"
     "exec \"$@\"",
     "byte-order mark"},
    {"exec \"$@", "unfinished"},
    {"", "may end without starting a program"},
};

TEST_ROWS(any_other_script_is_unknown, others)
{
    struct command command;

    assert_has(follow(row->text, row->variables, &command), row->why);
    ck_assert_int_eq(command.unknown_kind, UNKNOWN_SCRIPT);
    assert_text(command.name, "./script");
}

static const struct {
    const char *words[6];
    /* The command that it comes to, or else why that is unknown. */
    const char *result;
    const char *variables;
} shells[] = {
    {{"bash", "-c", "./app 'a  b' c"}, "./app,a  b,c"},
    {{"dash", "-ec", "exec \"$@\"", "name", "./app"}, "./app"},
    {{"bash", "-e", "-c", "nice ./app $1", "name", "a b"}, "./app,a,b"},
    {{"bash", "script", "./app", "a"}, "./app,a"},
    {{"./sh", "-c", "./app"}, "./app", "BASH_ENV=/file,SSH_CLIENT=x"},
    {{"bash", "-c", "./app"}, "./app", "SSH_CLIENT=x,SHLVL=1"},
    {{"bash", "-c", "./app"}, "may read ~/.bashrc", "SSH_CLIENT=x"},
    {{"bash", "-c", "cd /; ./app; exit $?"}, "bash is a shell that uses \"cd\""},
    {{"bash", "-lc", "./app"}, "has the option -lc"},
    {{"bash", "-i", "script"}, "has the option -i"},
    {{"bash", "-c"}, "standard input"},
    {{"bash", "absent"}, "cannot read absent"},
    {{"bash", "/dev/zero"}, "cannot read /dev/zero"},
    {{"env", "-i", "/bin/bash", "-c", "./app"}, "has a PATH that is missing"},
    {{"./dash", "-c", "./app"}, "neither bash nor dash"},
};

TEST_ROWS(a_shell_is_followed_by_its_command_line, shells)
{
    struct command command;
    size_t count = 0;

    make_files();
    shell("echo '\"$@\"' >script; ln -s /bin/bash sh; cp app dash");
    while (count < COUNT_OF(row->words) && row->words[count])
        count++;

    const char *why = resolve(strings_of(test_arena, row->words, count), row->variables, &command);
    if (text_starts(row->result, "./app"))
        assert_text(why ? why : strings_join(test_arena, command.argv, ","), row->result);
    else
        assert_has(why, row->result);
}

TEST(a_launcher_behind_a_script_is_not_held_against_the_step)
{
    struct command command;

    assert_has(follow("CASE=$SLURM_PROCID mpirun \"$@\"", NULL, &command), "is a launcher");
    ck_assert_int_eq(command.unknown_kind, UNKNOWN_LAUNCHER);
    ck_assert(!command.is_launcher);
}

static void assert_past_limit(const char *piece, size_t times, const char *limit)
{
    struct command command;
    const char *text = text_format(test_arena, "A=x\n%s\nexec \"$@\"", repeated(piece, times));

    assert_has(follow(text, NULL, &command), limit);
}

TEST(a_script_past_a_limit_is_unknown)
{
    struct text variables = {.arena = test_arena};

    for (int i = 0; i < MAX_SHELL_VARIABLES; i++)
        text_addf(&variables, "V%d=1\n", i);
    assert_past_limit(variables.data, 1, "limit of 256 variables");
    assert_past_limit("#", MAX_SHELL_BYTES, "limit of 64 KiB");
    assert_past_limit("A=$A$A\n", 64, "of expansions");
    assert_past_limit("[ -f x ] && A=y\n", 40, "of expansions");
    assert_past_limit("[ -f x ] && A=y\n", MAX_SHELL_CHOICES + 1, "open conditions");
    assert_past_limit("if ", 10000, "nested levels");
    assert_past_limit("${A:-", 10000, "nested levels");
    assert_past_limit("exec ./script", 1, "limit of 16 wrappers");
}
