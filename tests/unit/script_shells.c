/* Generated scripts, as we follow them and as the real bash and dash run them. */
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/env.h"
#include "base/file.h"
#include "command/resolve.h"
#include "command/variables.h"
#include "program/runtime.h"
#include "random.h"

enum {
    TASKS = 3,
    TRIALS = 1000,
    /* Past this depth, a rule takes its first alternative, which ends the nesting. */
    MAX_DEPTH = 9,
    APP_STATUS = 42,
};

/* A letter after "~" names a rule, and "~!" stands for the "|" that separates alternatives. */
static const struct {
    char name;
    const char *alternatives;
} grammar[] = {
    {'S', "~L~;~P|~L~;~L~;~P|~L~;~L~;~L~;~P\n|~L~;if ~T; then ~P; else ~L~;~P; fi|"
          "~L~;case ~W in ~G) ~P;; *) ~P; esac|~L~;~T && exec ./app ~W~;~P|~L~;~P~;~L"},
    {';', "\n|\n|; |;| # it's $(a) \\\n|\n\n\t| \\\n ;"},
    {'P', "exec \"$@\"|\"$@\"|exec $*|$@|./app ~W ~W|exec ./app ~W|~N=~W \"$@\"|"
          "~N=~W ~N=~W exec \"$@\"|\"$@\" ~W 2>&1|\"$1\" \"$*\" ~W|~E \"$@\"|${1} \"${@}\""},
    {'L', "~N=~W|export ~N=~W|export ~N=~W|export ~N=~W ~N=~W|~N=~W ~N=~W|export ~N|unset ~N|"
          "echo ~W >&2|: ~W|~O|~T|~T && ~L|~T ~!~! ~L|~T && ~L ~!~! ~L|if ~T; then ~L; fi|"
          "if ~T\nthen ~L\nelif ~T; then ~L; else ~L~;fi|case ~W in ~G) ~L;; (~G~!~G) ~L\nesac|"
          "R=(~W ~W ~W)~;export ~N=${R[~A]}|R=(0 1 2)~;~N=${#R[@]}${R[~A]}|~N=~W ~E|"
          "[ $SLURM_LOCALID = ~D ] && export ~N=~X"},
    {'O', "set -e|set -u|set -eu|set +e|set -x|set -o pipefail|set -euo pipefail|shift|shift 0|"
          "shift 9|ulimit -c 0|true|false|exit|set -f|set -a|set -- ./app"},
    {'T', "true|false|! ~T|[ ~W ~C ~W ]|[ \"~E\" ~C ~D ]|[ $SLURM_LOCALID ~C ~D ]|[ ~U ~W ]|"
          "test ~U \"~E\"|[ ~W ]|[[ ~W ~C ~W ]]|[[ ~E == ~G ]]|[[ ~U ~W ]]|[ ! ~W ]"},
    {'C', "=|=|!=|==|-eq|-ne|-lt|-le|-gt|-ge"},
    {'U', "-n|-z|-z|-f|-e|!"},
    {'G', "0|1|*|[01]|[0-1]|?|a*|\"*\"|''|~W|[!0]|\\*"},
    {'W', "~X|~X|~X~X|~Y|~Y|~X~Y|~Y~Y"},
    {'X',
     "a|~D|~D|x.y|-n|=|a=b|''|\"\"|'a  b'|\" \"|\\ |'$A'|\"\\$\\a\\\\\"|a#b|*|'*'|!|]|a:b|\\\""},
    {'Y', "$A|~E|~E|\"~E\"|\"~E\"|\"a ~E~E\""},
    {'E', "$A|$~V|$~V|${~V}|${~V:-~I}|${~V-~I}|${~V:+~I}|${~V+~I}|$((~A))|$(( ~A ))|$#|$*|$@|$?"},
    {'I', "a||~D|$~V|a~E"},
    {'V', "A|B|C|N|EMPTY|SPACED|ABSENT|1|2|3|4|SLURM_LOCALID|SLURM_LOCALID|SLURM_PROCID|"
          "CUDA_VISIBLE_DEVICES|UCX_TLS"},
    {'N', "A|A|B|B|C|N|EMPTY|CUDA_VISIBLE_DEVICES|UCX_NET_DEVICES|UCX_TLS"},
    {'A', "~D|~D|N|$N|SLURM_LOCALID|$SLURM_LOCALID|SLURM_PROCID % 2|~V|~A+~A|~A - ~A|~A*~A|~A/~A|"
          "~A%~A|(~A)"},
    {'D', "0|1|1|2|3|10|08"},
};

/* NOLINTNEXTLINE(misc-no-recursion): no deeper than MAX_DEPTH and a few first alternatives. */
static void generate(uint64_t *state, struct text *script, char rule, unsigned depth)
{
    size_t row = 0;

    while (grammar[row].name != rule)
        row++;

    const char *all = grammar[row].alternatives;
    const char *at = depth > MAX_DEPTH ? all : random_choice(state, all);
    for (; *at && *at != '|'; at++) {
        if (*at != '~')
            text_add_bytes(script, at, 1);
        else if (*++at == '!')
            text_add(script, "|");
        else
            generate(state, script, *at, depth + 1);
    }
}

/* A third of them have a slip of the keyboard. */
static const char *random_script(uint64_t *state)
{
    static const char slips[] = " \t\n\\'\"$#;&|(){}[]=!*?~-`\r";
    struct text script = {.arena = test_arena};

    generate(state, &script, 'S', 0);
    if (random_below(state, 3) > 0)
        return script.data;

    const size_t at = random_below(state, script.length);
    const char slip[] = {slips[random_below(state, sizeof slips)], '\0'};
    return text_format(test_arena, "%.*s%s%s", (int)at, script.data, slip,
                       script.data + at + random_below(state, 2));
}

static struct strings task_env(unsigned task)
{
    struct strings env = words_of("PATH=/absent A=inherited N=2 EMPTY= UCX_TLS=tcp");

    strings_add(test_arena, &env, "SPACED= p  q ");
    strings_add(test_arena, &env, text_format(test_arena, "SLURM_LOCALID=%u", task));
    strings_add(test_arena, &env, text_format(test_arena, "SLURM_PROCID=%u", task * 5));
    strings_add(test_arena, &env, text_format(test_arena, "CUDA_VISIBLE_DEVICES=%u", task));
    return env;
}

/* What ./app got. It notes its arguments, a word "\1", and its environment. */
static struct command run_shell(struct strings argv, struct strings env, const char *script)
{
    posix_spawn_file_actions_t actions;
    struct command got = {0};
    struct strings *list = &got.argv;
    struct file seen;
    pid_t pid = 0;
    int status = 0;

    (void)unlink("seen");
    posix_spawn_file_actions_init(&actions);
    for (int fd = 0; fd <= STDERR_FILENO; fd++)
        posix_spawn_file_actions_addopen(&actions, fd, "/dev/null", O_RDWR, 0);
    ck_assert_int_eq(
        posix_spawn(&pid, argv.items[0], &actions, NULL, (char **)argv.items, (char **)env.items),
        0);
    posix_spawn_file_actions_destroy(&actions);
    ck_assert_msg(waitpid(pid, &status, 0) == pid && WEXITSTATUS(status) == APP_STATUS &&
                      file_read(test_arena, "seen", 1 << 20, &seen),
                  "%s does not end with the program:\n%s", argv.items[0], shown(script));
    for (size_t at = 0; at < seen.size; at += strlen(seen.bytes + at) + 1) {
        if (text_is(seen.bytes + at, "\1"))
            list = &got.env;
        else
            strings_add(test_arena, list, seen.bytes + at);
    }
    return got;
}

static void assert_same(const char *what, const char *ours, const char *real, const char *script)
{
    ck_assert_msg(ours == real || (real && text_is(ours, real)), "%s is '%s', not '%s':\n%s", what,
                  shown(real), shown(ours), shown(script));
}

/* `first` is what the node's first task got. */
static void compare_variables(struct strings entries, const struct command *ours,
                              const struct command *real, const struct command *first,
                              const char *script)
{
    for (size_t i = 0; i < entries.count; i++) {
        const char *name = text_slice(test_arena, entries.items[i], strcspn(entries.items[i], "="));
        const char *value = env_get(real->env, name);
        if (text_among(name, "_ PWD OLDPWD SHLVL") ||
            (variable_differs_by_task(name) && !command_overrides(ours, name)))
            continue;
        if (!strings_has(ours->uncertain, name))
            assert_same(name, env_get(ours->env, name), value, script);
        else if (!ours->task_difference && !variable_places_task(name))
            assert_same(text_format(test_arena, "with no sign of a farm, another task's %s", name),
                        env_get(first->env, name), value, script);
    }
}

static bool agrees_with_shell(uint64_t *state)
{
    const struct resolve_hints hints = {runtime_is_launcher, NULL, runtime_is_tuning_variable,
                                        TASKS, runtime_is_python_launcher};
    const char *script = random_script(state);
    const bool is_file = random_below(state, 2);
    struct strings argv = words_of(file_link(test_arena, "shell"));
    const struct strings arguments = strings_fields(
        test_arena, random_choice(state, "./app|./app,a|./app,,b c,1|./app,2,"), ",");

    if (is_file) {
        (void)unlink("script");
        put_file("script", script);
    } else {
        strings_add(test_arena, &argv, "-c");
        strings_add(test_arena, &argv, script);
    }
    strings_add(test_arena, &argv, "script");
    for (size_t i = 0; i < arguments.count; i++)
        strings_add(test_arena, &argv, arguments.items[i]);

    struct command ours = {.argv = argv, .env = task_env(0)};
    struct command real[TASKS];
    if (command_resolve(test_arena, &ours, &hints).why)
        return false;
    for (unsigned task = 0; task < TASKS; task++) {
        real[task] = run_shell(argv, task_env(task), script);
        assert_same("the command", strings_join(test_arena, ours.argv, "><"),
                    strings_join(test_arena, real[task].argv, "><"), script);
        compare_variables(ours.env, &ours, &real[task], real, script);
        compare_variables(real[task].env, &ours, &real[task], real, script);
        compare_variables(real[0].env, &ours, &real[task], real, script);
    }
    return true;
}

/* ./sh is bash, as on Red Hat's systems. */
static const char *const shells[] = {"/bin/bash", "/bin/dash", "./sh"};

TEST_ROWS(the_real_shell_starts_what_we_expect, shells)
{
    put_file("app.c", "#include <stdio.h>\n"
                      "int main(int count, char **words, char **env) {\n"
                      "    FILE *seen = fopen(\"seen\", \"a\");\n"
                      "    while (*words) fprintf(seen, \"%s%c\", *words++, 0);\n"
                      "    fprintf(seen, \"\\1%c\", 0);\n"
                      "    while (*env) fprintf(seen, \"%s%c\", *env++, 0);\n"
                      "    return STATUS;\n"
                      "}\n");
    shell("cc -DSTATUS=%d -o app app.c; ln -s /bin/bash sh; ln -s %s shell", APP_STATUS, *row);
    random_trials(TRIALS, TRIALS / 10, agrees_with_shell);
}
