#include "command/wrapper.h"

#include <string.h>

#include "base/env.h"
#include "base/file.h"
#include "base/number.h"

/* Each row follows the command's manual. An option that is not listed makes the program unknown,
 * since it might take the next word or change what is run. */
struct wrapper {
    const char *names;
    /* The first argument must be one of these. */
    const char *subcommands;
    /* As for getopt(). */
    const char *short_options;
    const char *flags;
    const char *valued;
    /* Words between the options and the command. */
    unsigned operands;
    /* The operand is a number, and recent releases let it be left out. */
    bool optional_number;
    /* Any --name=value is complete in itself. */
    bool any_assignment;
    /* No option takes the next word. */
    bool any_option;
    /* It has too many options to list, and its command may follow "--". */
    bool double_dash;
    bool script;
    /* It may give the command other CPUs than Slurm did. */
    bool binds;
};

static const struct wrapper wrappers[] = {
    {"env", .short_options = "iu:C:v", .flags = "--ignore-environment --debug",
     .valued = "--unset --chdir"},
    {"nice", .short_options = "n:0123456789", .valued = "--adjustment"},
    {"ionice", .short_options = "c:n:t", .flags = "--ignore", .valued = "--class --classdata"},
    {"nohup", .short_options = ""},
    {"taskset", .short_options = "ac", .flags = "--all-tasks --cpu-list", .operands = 1,
     .binds = true},
    {"chrt", .short_options = "abdfioRrvT:P:D:", .operands = 1, .optional_number = true,
     .flags = "--all-tasks --batch --deadline --fifo --idle --other --rr --reset-on-fork --verbose",
     .valued = "--sched-runtime --sched-period --sched-deadline"},
    {"numactl", .short_options = "abli:m:N:C:p:P:c:w:", .flags = "--all --balancing --localalloc",
     .valued = "--interleave --weighted-interleave --membind --cpunodebind --cpubind "
               "--physcpubind --preferred --preferred-many",
     .binds = true},
    {"time", .short_options = "apqvf:o:", .flags = "--append --portability --quiet --verbose",
     .valued = "--format --output"},
    {"timeout", .short_options = "fpvk:s:", .flags = "--foreground --preserve-status --verbose",
     .valued = "--kill-after --signal", .operands = 1},
    {"stdbuf", .short_options = "i:o:e:", .valued = "--input --output --error"},
    {"hwloc-bind", .short_options = "lpqvf", .binds = true,
     .valued = "--mempolicy --restrict --restrict-flags --best-memattr",
     .flags = "--cpubind --membind --single --strict --force --logical --physical --quiet "
              "--verbose --no-smt --whole-system --disallowed --hbm --no-hbm --nodeset"},
    {"valgrind valgrind.bin", .any_option = true, .script = true},
    {"strace", .short_options = "cCdDfFiknqrtTvwxyzZa:b:e:I:o:O:P:s:S:U:X:",
     .flags = "--follow-forks --summary-only --summary --seccomp-bpf",
     .valued = "--output --trace"},
    {"ltrace", .short_options = "bcCfiLrStTa:A:e:l:n:o:s:x:"},
    {"perf", .subcommands = "stat", .short_options = "aABdinvC:D:e:I:M:o:r:x:", .double_dash = true,
     .any_assignment = true, .valued = "--event --output --repeat", .script = true},
    {"perf", .subcommands = "record",
     .short_options = "abdgiqsTvc:C:D:e:F:m:o:", .double_dash = true, .any_assignment = true,
     .valued = "--event --output --freq --call-graph", .script = true},
    {"heaptrack", .short_options = "o:", .valued = "--output", .script = true},
    {"nsys", .subcommands = "profile", .short_options = "b:c:d:f:o:s:t:w:y:", .script = true,
     .valued = "--output --trace --stats --sample --force-overwrite --capture-range --duration "
               "--delay --mpi-impl --gpu-metrics-device --cuda-memory-usage --backtrace"},
    {"ncu", .short_options = "fc:k:o:s:", .any_assignment = true, .script = true,
     .valued = "--set --export --target-processes --kernel-name --metrics --section"},
    {"nvprof", .short_options = "fsm:e:o:", .flags = "--print-gpu-trace --analysis-metrics",
     .valued = "--export-profile --metrics --events --log-file"},
    {"rocprof", .short_options = "i:o:d:", .flags = "--stats --hip-trace --hsa-trace --sys-trace",
     .script = true},
    {"hpcrun", .short_options = "te:o:", .flags = "--trace", .valued = "--event --output",
     .script = true},
    {"vtune amplxe-cl advisor rocprofv3", .double_dash = true, .script = true},
    {"likwid-pin", .short_options = "imqc:C:s:", .script = true, .binds = true},
    {"likwid-perfctr", .short_options = "fmOc:C:g:o:s:", .script = true, .binds = true},
};

/* With one of these, a wrapper that accepts any option starts nothing. */
static const char informative_options[] =
    "-h -help --help --help-debug --help-dyn-options -version --version --dry-run";

static const char shells[] = "sh bash dash ksh mksh zsh csh tcsh fish";

static const struct {
    const char *names;
    struct unknown reason;
} opaque[] = {
    {shells, {UNKNOWN_SCRIPT, "is a shell, which may run anything"}},
    {"apptainer singularity ch-run enroot podman podman-hpc docker nerdctl shifter sarus udocker "
     "bwrap proot chroot",
     {UNKNOWN_CONTAINER,
      "is a container runtime, and this node's libraries say nothing of the image's"}},
};

struct unwrapping {
    struct arena *arena;
    const struct wrapper *wrapper;
    struct command *command;
    const char *new_directory;
    struct strings argv;
    size_t next;
};

const struct wrapper *wrapper_find(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(wrappers); i++)
        if (text_among(name, wrappers[i].names))
            return &wrappers[i];
    return NULL;
}

bool wrapper_may_be_script(const struct wrapper *wrapper)
{
    return wrapper->script;
}

bool wrapper_is_binder(const struct wrapper *wrapper)
{
    return wrapper->binds && !wrapper->script;
}

bool wrapper_binds(const struct command *command)
{
    for (size_t i = 0; i < command->wrappers.count; i++) {
        const struct wrapper *wrapper = wrapper_find(command->wrappers.items[i]);
        if (wrapper && wrapper->binds)
            return true;
    }
    return false;
}

struct unknown wrapper_opaque_reason(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(opaque); i++) {
        if (text_among(name, opaque[i].names))
            return opaque[i].reason;
    }
    return (struct unknown){0};
}

bool wrapper_is_interactive_shell(struct strings argv, bool has_terminal)
{
    size_t last = argv.count;

    /* A shell with an operand runs that. Its options may have a value of their own. */
    while (last > 1 && (argv.items[last - 1][0] == '-' ||
                        text_among(argv.items[last - 2], "--rcfile --init-file -o -O")))
        last--;
    if (last == 0)
        return false;
    if (text_among(path_base(argv.items[last - 1]), shells))
        return last == 1 || has_terminal;
    /* `apptainer shell IMAGE` starts one too, and so do the terminal multiplexers. */
    return has_terminal &&
           (strings_has(argv, "shell") || text_among(path_base(argv.items[0]), "tmux screen"));
}

static const char *peek(const struct unwrapping *state)
{
    return state->next < state->argv.count ? state->argv.items[state->next] : NULL;
}

static const char *take(struct unwrapping *state)
{
    const char *word = peek(state);

    state->next += word != NULL;
    return word;
}

static bool is_env(const struct unwrapping *state)
{
    return text_is(state->wrapper->names, "env");
}

static void set_variable(struct unwrapping *state, const char *name, const char *value)
{
    struct command *command = state->command;

    command->env = env_with(state->arena, command->env, name, value);
    strings_add(state->arena, &command->overridden, name);
}

static void apply_option(struct unwrapping *state, const char *option, const char *value)
{
    if (!is_env(state))
        return;
    if (text_among(option, "- -i --ignore-environment")) {
        state->command->env = (struct strings){0};
        state->command->env_cleared = true;
    } else if (text_among(option, "-u --unset")) {
        set_variable(state, value, NULL);
    } else if (text_among(option, "-C --chdir")) {
        state->new_directory = value;
    }
}

static bool take_long_option(struct unwrapping *state, const char *word)
{
    const char *equals = strchr(word, '=');
    const char *name = equals ? text_slice(state->arena, word, (size_t)(equals - word)) : word;

    if (!text_among(name, state->wrapper->valued)) {
        if (equals)
            return state->wrapper->any_assignment;
        apply_option(state, name, "");
        return text_among(name, state->wrapper->flags);
    }
    const char *value = equals ? equals + 1 : take(state);
    if (value)
        apply_option(state, name, value);
    return value != NULL;
}

static bool take_short_options(struct unwrapping *state, const char *word)
{
    const char *options = state->wrapper->short_options;

    for (const char *letter = word + 1; *letter; letter++) {
        const char *known = options && *letter != ':' ? strchr(options, *letter) : NULL;
        const char option[] = {'-', *letter, '\0'};
        if (!known)
            return false;
        if (known[1] != ':') {
            apply_option(state, option, "");
            continue;
        }
        const char *value = letter[1] ? letter + 1 : take(state);
        if (value)
            apply_option(state, option, value);
        return value != NULL;
    }
    return true;
}

/* hwloc-bind's locations (core:3, 0xff, all) stand among its options. */
static bool is_location(const struct unwrapping *state, const char *word)
{
    return text_is(state->wrapper->names, "hwloc-bind") && word && word[0] != '-' &&
           !strchr(word, '/') &&
           (strchr(word, ':') || text_starts(word, "0x") || text_among(word, "all root"));
}

/* Returns the first word that was not understood, or NULL. */
static const char *take_options(struct unwrapping *state)
{
    while (text_starts(peek(state), "-") || is_location(state, peek(state))) {
        const char *word = take(state);
        if (text_is(word, "--"))
            break;
        if (text_among(word, informative_options))
            return word;
        if (text_is(word, "-") && is_env(state))
            apply_option(state, word, "");
        else if (word[0] == '-' && !state->wrapper->any_option &&
                 !(word[1] == '-' ? take_long_option(state, word)
                                  : take_short_options(state, word)))
            return word;
    }
    return NULL;
}

/* Some profilers look in the working directory as well as in PATH. */
static bool names_command(const struct unwrapping *state, const char *word)
{
    struct arena *arena = state->arena;
    const char *listed = env_get(state->command->env, "PATH");
    const struct strings path = strings_split(arena, listed ? listed : "/bin:/usr/bin", ":");

    for (size_t i = 0; i < path.count && !strchr(word, '/'); i++)
        if (file_is_executable(
                path_from(arena, state->command->directory, path_from(arena, path.items[i], word))))
            return true;
    return file_is_executable(path_from(arena, state->command->directory, word));
}

/* After an unknown option, any word might start the command, and a later "--" would then be one
 * of its arguments. So the "--" is the wrapper's only if nothing before it could be run. */
static bool skip_past_double_dash(struct unwrapping *state, const char *unknown)
{
    if (!state->wrapper->double_dash)
        return false;
    for (const char *word = unknown; word; word = take(state)) {
        if (text_is(word, "--"))
            return true;
        if (word[0] == '-' ? text_among(word, informative_options) : names_command(state, word))
            return false;
    }
    return false;
}

static void take_operands(struct unwrapping *state)
{
    for (unsigned i = 0; i < state->wrapper->operands; i++)
        if (!state->wrapper->optional_number || number_or(peek(state), UNLIMITED) != UNLIMITED)
            take(state);
}

/* The row for this subcommand, among the neighbours that share the name. */
static bool take_subcommand(struct unwrapping *state)
{
    const char *names = state->wrapper->names;
    const char *word = take(state);

    for (const struct wrapper *row = state->wrapper; row < wrappers + COUNT_OF(wrappers); row++) {
        if (text_is(row->names, names) && text_among(word, row->subcommands)) {
            state->wrapper = row;
            return true;
        }
    }
    return false;
}

const char *wrapper_strip(struct arena *arena, const struct wrapper *wrapper,
                          struct command *command)
{
    struct unwrapping state = {arena, wrapper, command, .argv = command->argv, .next = 1};
    const char *name = command->name;

    if (wrapper->subcommands && !take_subcommand(&state))
        return text_format(arena, "this use of %s is not understood", name);

    const char *strange = take_options(&state);
    if (strange && !skip_past_double_dash(&state, strange))
        return text_format(arena, "%s's option %s is not understood", name, strange);
    take_operands(&state);
    while (is_env(&state) && peek(&state) && strchr(peek(&state), '=')) {
        const char *word = take(&state);
        const size_t length = strcspn(word, "=");
        set_variable(&state, text_slice(arena, word, length), word + length + 1);
    }
    if (!peek(&state))
        return text_format(arena, "%s is given no command", name);
    if (state.new_directory)
        command->directory = path_from(arena, command->directory, state.new_directory);
    command->argv = strings_from(state.argv, state.next);
    return NULL;
}
