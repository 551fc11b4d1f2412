#include "check_line.h"

#include <string.h>

#include "base/file.h"
#include "command.h"
#include "policy/job_options.h"
#include "slurm/srunline.h"

/* What getopt_long() returns for a long option: this, plus its place in the table. */
enum {
    FIRST_LONG = 256
};

static const struct {
    const char *name;
    char letter;
    enum check_option option;
} heeded[] = {
    {"ntasks", 'n', GIVEN_TASKS},
    {"nodes", 'N', GIVEN_NODES},
    {"ntasks-per-node", 0, GIVEN_TASKS_PER_NODE},
    {"tasks-per-node", 0, GIVEN_TASKS_PER_NODE},
    {"cpus-per-task", 'c', GIVEN_CPUS},
    {"cpu-bind", 0, GIVEN_CPU_BIND},
    {"cpu_bind", 0, GIVEN_CPU_BIND},
    {"distribution", 'm', GIVEN_DISTRIBUTION},
    {"nodelist", 'w', GIVEN_NODELIST},
    {"nodefile", 'F', GIVEN_NODEFILE},
    {"mem-per-cpu", 0, GIVEN_MEMORY_PER_CPU},
    {"partition", 'p', GIVEN_PARTITION},
    {"layout", 0, GIVEN_LAYOUT},
    {"mpi", 0, GIVEN_MPI},
    {"mem", 0, GIVEN_MEMORY},
    {"account", 'A', GIVEN_ACCOUNT},
    {"chdir", 'D', GIVEN_CHDIR},
    {"export", 0, GIVEN_EXPORT},
    {"input", 'i', GIVEN_INPUT},
    {"multi-prog", 0, GIVEN_MULTI_PROG},
    {"propagate", 0, GIVEN_PROPAGATE},
    {"task-prolog", 0, GIVEN_TASK_PROLOG},
    {"hpccheck", 0, GIVEN_JOB_OPTIONS},
    {"sysroot", 0, GIVEN_SYSROOT},
    {"config", 0, GIVEN_CONFIG},
    {"json", 0, GIVEN_JSON},
    {"help", 'h', GIVEN_HELP},
};

/* srun's other options that need a value, from slurm_opt.c of Slurm 22.05 and later; then pyxis's.
 * srunline.h has those that need none. */
static const char value_letters[] = "ABCDFGJLMNSTWbcdeimnopqrtwx";
static const char value_options[] =
    "--accel-bind --acctg-freq --bb --bbf --bcast-exclude --begin --cluster --cluster-constraint "
    "--clusters --comment --constraint --context --core-spec --cores-per-socket --cpu-freq "
    "--cpus-per-gpu --deadline --delay-boot --dependency --epilog --error --exclude --extra "
    "--extra-node-info --gid --gpu-bind --gpu-freq --gpus --gpus-per-node --gpus-per-socket "
    "--gpus-per-task --gres --gres-flags --het-group --hint --ignore-signals --job-name --jobid "
    "--licenses --mail-type --mail-user --mcs-label --mem-bind --mem-per-gpu --mem-update "
    "--mincpus --msg-timeout --network --ntasks-per-core --ntasks-per-gpu --ntasks-per-socket "
    "--ntasks-per-tres --open-mode --output --pack-group --power --prefer --priority --profile "
    "--prolog --qos --relative --reservation --resources --runtime --segment --signal "
    "--slurmd-debug --sockets-per-node --switches --task-epilog --thread-spec --threads "
    "--threads-per-core --time --time-min --tmp --treewidth --tres-bind --tres-per-task --uid "
    "--wait --wckey "
    "--container-env --container-mounts --container-save --container-workdir";
static const char plugin_flags[] =
    "--container-entrypoint --container-entrypoint-log --container-mount-home "
    "--container-readonly --container-remap-root --container-writable --no-container-entrypoint "
    "--no-container-mount-home --no-container-remap-root";

struct parser {
    struct arena *arena;
    struct check_line *line;
    const char *short_options;
    struct option *long_options;
    size_t long_count;
};

/* An option that is there already stays as it is. */
static void add_long_option(struct parser *parser, const char *name, int has_arg)
{
    const size_t count = parser->long_count;

    for (size_t i = 0; i < count; i++)
        if (text_is(parser->long_options[i].name, name))
            return;
    parser->long_options =
        arena_grow(parser->arena, parser->long_options, count, sizeof *parser->long_options);
    parser->long_options[parser->long_count++] =
        (struct option){name, has_arg, NULL, name ? FIRST_LONG + (int)count : 0};
}

static void add_long_options(struct parser *parser, const char *words, int has_arg)
{
    const struct strings names = strings_split(parser->arena, words, " ");

    for (size_t i = 0; i < names.count; i++)
        add_long_option(parser, names.items[i] + strlen("--"), has_arg);
}

static void add_letters(struct text *text, const char *letters, const char *colons)
{
    for (; *letters; letters++)
        text_addf(text, "%c%s", *letters, colons);
}

static struct parser parser_new(struct arena *arena, struct check_line *line)
{
    struct parser parser = {arena, line};
    struct text letters = {.arena = arena};

    add_long_option(&parser, "json", no_argument);
    add_long_options(&parser, srun_long_flags, no_argument);
    add_long_options(&parser, plugin_flags, no_argument);
    add_long_options(&parser, srun_long_optional_values, optional_argument);
    add_long_options(&parser, value_options, required_argument);
    add_long_options(&parser, srun_container_options, required_argument);
    for (size_t i = 0; i < COUNT_OF(heeded); i++)
        add_long_option(&parser, heeded[i].name, required_argument);
    add_long_option(&parser, NULL, no_argument);

    text_add(&letters, "+:");
    add_letters(&letters, srun_flag_letters, "");
    add_letters(&letters, srun_optional_value_letters, "::");
    add_letters(&letters, value_letters, ":");
    parser.short_options = text_string(&letters);
    return parser;
}

/* `name` is "-n" or "--ntasks". GIVEN_COUNT if the option makes no difference to us. */
static enum check_option option_named(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(heeded); i++)
        if (name[1] == '-' ? text_is(name + 2, heeded[i].name) : name[1] == heeded[i].letter)
            return heeded[i].option;
    return text_among(name, srun_container_options) ? GIVEN_CONTAINER : GIVEN_COUNT;
}

/* srun takes a bare --hpccheck for a report, and we also take its value as the next word. */
static const char *job_options_value(struct arena *arena, struct strings words)
{
    struct job_options unused = {0};

    if (optarg)
        return optarg;
    if ((size_t)optind < words.count && !job_options_parse(arena, words.items[optind], &unused))
        return words.items[optind++];
    return "report";
}

/* `first` is the place of the word that getopt_long() has just read `code` from. */
static void take_option(struct parser *parser, struct component *component, struct strings words,
                        int first, int code)
{
    struct arena *arena = parser->arena;
    const char *name =
        code < FIRST_LONG
            ? text_format(arena, "-%c", code)
            : text_format(arena, "--%s", parser->long_options[code - FIRST_LONG].name);
    const enum check_option option = option_named(name);

    if (option == GIVEN_JOB_OPTIONS) {
        component->given[option] =
            job_options_join(arena, component->given[option], job_options_value(arena, words));
        return;
    }
    if (option < GIVEN_COUNT)
        component->given[option] = optarg ? optarg : "";
    else if (!strings_has(parser->line->passed_over, name))
        strings_add(arena, &parser->line->passed_over, name);
    for (int i = first; i < optind && !text_among(name, "--layout --sysroot --config --json"); i++)
        strings_add(arena, &component->srun_words, words.items[i]);
}

/* As getopt_long() expects, the first word is not read. */
static const char *read_options(struct parser *parser, struct component *component,
                                struct strings words)
{
    char *const *argv = (char *const *)words.items;

    opterr = optind = 0;
    for (int first = 1;; first = optind) {
        const int code =
            getopt_long((int)words.count, argv, parser->short_options, parser->long_options, NULL);
        if (code == -1)
            break;
        if (code == '?' || code == ':')
            return text_format(parser->arena, "%s%s",
                               command_option_error(parser->arena, code, argv),
                               code == '?' && optopt == 0
                                   ? "; spell it in full, or leave it out if a Slurm plugin adds it"
                                   : "");
        take_option(parser, component, words, first, code);
    }
    component->command = strings_from(words, (size_t)optind);
    return NULL;
}

static const char *add_component(struct parser *parser, struct strings words)
{
    struct check_line *line = parser->line;

    line->components =
        arena_grow(parser->arena, line->components, line->count, sizeof *line->components);

    struct component *component = &line->components[line->count++];
    *component = (struct component){0};
    for (size_t i = GIVEN_FIRST_CARRIED; i < GIVEN_COUNT && line->count > 1; i++)
        component->given[i] = component[-1].given[i];

    const char *error = read_options(parser, component, words);
    if (!error && line->count == 1 && component->command.count > 0 &&
        text_is(path_base(component->command.items[0]), "srun"))
        error = read_options(parser, component, component->command);
    return error;
}

const char *check_line_parse(struct arena *arena, struct strings words, struct check_line *line)
{
    struct parser parser = parser_new(arena, line);
    const char *error = NULL;

    *line = (struct check_line){0};
    for (size_t at = 0; at <= words.count && !error; at++) {
        struct strings part = {0};
        strings_add(arena, &part, "srun");
        for (; at < words.count && !text_is(words.items[at], ":"); at++)
            strings_add(arena, &part, words.items[at]);
        error = add_component(&parser, part);
    }
    return error;
}
