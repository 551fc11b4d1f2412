#include "slurm/srunline.h"

#include <string.h>

#include "base/quote.h"

enum value_rule {
    NO_VALUE,
    /* It never takes the next word. */
    OPTIONAL_VALUE,
    NEEDS_VALUE,
};

/* The container options of pyxis, Shifter, Singularity, Sarus and uenv. */
#define PLUGIN_CONTAINERS                                                                          \
    "--container-image --container-name --singularity-container --image --edf --environment "      \
    "--uenv"

/* Each name may have a slash and its letter after it. */
static const struct {
    enum value_rule rule;
    const char *names;
} known[] = {
    /* From slurm_opt.c of Slurm 22.05 and later. */
    {NO_VALUE, "--async --consolidate-segments --contiguous --disable-status/X --exact --help/h "
               "--hold/H --interactive --label/l --multi-prog --no-allocate/Z --overcommit/O "
               "--oversubscribe/s --parsable --preserve-env/E --quiet/Q --quit-on-interrupt "
               "--reboot --spread-job --spread-segments --stepmgr --test-only --unbuffered/u "
               "--usage --use-min-nodes --verbose/v --version/V --wait-for-children --whole"},
    {OPTIONAL_VALUE, "--bcast --compress --exclusive --external-launcher --hpccheck --immediate/I "
                     "--kill-on-bad-exit/K --nice --no-kill/k --oom-kill-step --overlap "
                     "--propagate --pty --resv-ports --send-libs --x11"},
    {NEEDS_VALUE,
     "--accel-bind --account/A --acctg-freq --bb --bbf --bcast-exclude --begin/b --chdir/D "
     "--cluster --cluster-constraint --clusters/M --comment --constraint/C --container "
     "--container-id --context --core-spec/S --cores-per-socket --cpu-bind --cpu-freq --cpu_bind "
     "--cpus-per-gpu --cpus-per-task/c --deadline --delay-boot --dependency/d --distribution/m "
     "--epilog --error/e --exclude/x --export --extra --extra-node-info/B --gid --gpu-bind "
     "--gpu-freq --gpus/G --gpus-per-node --gpus-per-socket --gpus-per-task --gres --gres-flags "
     "--het-group --hint --ignore-signals --input/i --job-name/J --jobid --licenses/L --mail-type "
     "--mail-user --mcs-label --mem --mem-bind --mem-per-cpu --mem-per-gpu --mem-update --mincpus "
     "--mpi --msg-timeout --network --nodefile/F --nodelist/w --nodes/N --ntasks/n "
     "--ntasks-per-core --ntasks-per-gpu --ntasks-per-node --ntasks-per-socket --ntasks-per-tres "
     "--open-mode --output/o --pack-group --partition/p --power --prefer --priority --profile "
     "--prolog --qos/q --relative/r --reservation --resources --runtime --segment --signal "
     "--slurmd-debug --sockets-per-node --switches --task-epilog --task-prolog --tasks-per-node "
     "--thread-spec --threads/T --threads-per-core --time/t --time-min --tmp --treewidth "
     "--tres-bind --tres-per-task --uid --wait/W --wckey"},
    {NEEDS_VALUE, PLUGIN_CONTAINERS},
    /* The other options of pyxis. */
    {NO_VALUE, "--container-entrypoint --container-entrypoint-log --container-mount-home "
               "--container-readonly --container-remap-root --container-writable "
               "--no-container-entrypoint --no-container-mount-home --no-container-remap-root"},
    {NEEDS_VALUE, "--container-env --container-mounts --container-save --container-workdir"},
    /* Those that `hpccheck check` takes among srun's. */
    {NO_VALUE, "--json"},
    {NEEDS_VALUE, "--config --layout --sysroot"},
};

struct match {
    /* NULL if there is none. */
    const char *name;
    enum value_rule rule;
};

/* By its letter, unless that is 0; or else by its name, or by a start that only one name has. */
static struct match look_up(struct arena *arena, char letter, const char *start)
{
    struct match match = {NULL, NEEDS_VALUE};
    size_t count = 0;

    for (size_t i = 0; i < COUNT_OF(known); i++) {
        for (const char *at = known[i].names; at; at = strstr(at + 1, " --")) {
            at += *at == ' ';

            const size_t length = strcspn(at, "/ ");
            if (letter ? at[length] != '/' || at[length + 1] != letter : !text_starts(at, start))
                continue;
            match = (struct match){text_slice(arena, at, length), known[i].rule};
            if (letter || length == strlen(start))
                return match;
            count++;
        }
    }
    return count == 1 ? match : (struct match){NULL, NEEDS_VALUE};
}

struct parser {
    struct arena *arena;
    struct srunline line;
    /* The component's words that are yet to be read. */
    struct strings words;
};

static const char *take_word(struct parser *parser)
{
    const char *word = parser->words.count > 0 ? parser->words.items[0] : NULL;

    parser->words = strings_from(parser->words, word != NULL);
    return word;
}

/* An unknown option may be a flag. The next word is then another option, or the command itself. */
static bool takes_next_word(const struct parser *parser, struct match match)
{
    return match.name ? match.rule == NEEDS_VALUE
                      : parser->words.count > 1 && parser->words.items[0][0] != '-';
}

/* `attached` is the value within `word`, or NULL. */
static void add_option(struct parser *parser, struct match match, const char *spelling,
                       const char *word, const char *attached)
{
    struct srunline *line = &parser->line;
    struct srun_option option = {match.name, spelling, attached ? attached : "",
                                 quote_word(parser->arena, word), line->components};

    if (!attached && takes_next_word(parser, match)) {
        option.value = take_word(parser);
        if (option.value)
            option.typed = text_format(parser->arena, "%s %s", option.typed,
                                       quote_word(parser->arena, option.value));
    }
    line->options = arena_grow(parser->arena, line->options, line->option_count, sizeof option);
    line->options[line->option_count++] = option;
}

static void read_long_option(struct parser *parser, const char *word)
{
    const size_t length = strcspn(word, "=");
    const char *start = text_slice(parser->arena, word, length);
    const struct match match = look_up(parser->arena, 0, start);

    add_option(parser, match, match.name ? match.name : start, word,
               word[length] ? word + length + 1 : NULL);
}

/* Flags may stand together, as in -lK1. */
static void read_letters(struct parser *parser, const char *letters)
{
    for (const char *at = letters; *at; at++) {
        const struct match match = look_up(parser->arena, *at, NULL);
        const char *spelling = text_format(parser->arena, "-%c", *at);
        if (match.rule != NO_VALUE) {
            add_option(parser, match, spelling, text_format(parser->arena, "-%s", at),
                       at[1] ? at + 1 : NULL);
            return;
        }
        add_option(parser, match, spelling, spelling, NULL);
    }
}

static void read_component(struct parser *parser)
{
    struct srunline *line = &parser->line;

    while (parser->words.count > 0 && parser->words.items[0][0] == '-' &&
           parser->words.items[0][1]) {
        const char *word = take_word(parser);
        if (text_is(word, "--"))
            break;
        if (word[1] == '-')
            read_long_option(parser, word);
        else
            read_letters(parser, word + 1);
    }
    line->commands =
        arena_grow(parser->arena, line->commands, line->components, sizeof *line->commands);
    line->commands[line->components++] = parser->words;
}

struct srunline srunline_of(struct arena *arena, struct strings words)
{
    struct parser parser = {arena};

    for (size_t start = 1, end = 1; start <= words.count; start = ++end) {
        while (end < words.count && !text_is(words.items[end], ":"))
            end++;
        parser.words = (struct strings){words.items + start, end - start};
        read_component(&parser);
    }
    return parser.line;
}

const struct srun_option *srunline_option(const struct srunline *line, const char *name)
{
    for (size_t i = line->option_count; i-- > 0;)
        if (text_is(line->options[i].name, name))
            return &line->options[i];
    return NULL;
}

const char *srunline_value(const struct srunline *line, const char *name)
{
    const struct srun_option *option = srunline_option(line, name);

    return option ? option->value : NULL;
}

struct strings srunline_values(struct arena *arena, const struct srunline *line, const char *name)
{
    struct strings values = {0};

    for (size_t i = 0; i < line->option_count; i++)
        if (text_is(line->options[i].name, name) && line->options[i].value)
            strings_add(arena, &values, line->options[i].value);
    return values;
}

bool srunline_names_container(const struct srunline *line)
{
    for (size_t i = 0; i < line->option_count; i++)
        if (text_among(line->options[i].name, "--container --container-id " PLUGIN_CONTAINERS))
            return true;
    return false;
}
