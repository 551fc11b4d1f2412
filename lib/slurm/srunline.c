#include "slurm/srunline.h"

#include <string.h>

#include "base/number.h"
#include "base/quote.h"

const struct srun_option srun_mpi = {"--mpi", sizeof "--mp" - 1, 0, true};
const struct srun_option srun_distribution = {"--distribution", sizeof "--dist" - 1, 'm', true};
const struct srun_option srun_task_prolog = {"--task-prolog", sizeof "--task-p" - 1, 0, true};
const struct srun_option srun_multi_prog = {"--multi-prog", sizeof "--mu" - 1, 0, false};
const struct srun_option srun_export = {"--export", sizeof "--exp" - 1, 0, true};
const struct srun_option srun_input = {"--input", sizeof "--inp" - 1, 'i', true};
const struct srun_option srun_cpus_per_task = {"--cpus-per-task", sizeof "--cpus-per-t" - 1, 'c',
                                               true};
const struct srun_option srun_pty = {"--pty", sizeof "--pt" - 1, 0, false};

/* From slurm_opt.c of Slurm 22.05 and later. */
const char srun_flag_letters[] = "EHOQVXZhlsuv";
const char srun_optional_value_letters[] = "IKk";
const char srun_long_flags[] =
    "--async --consolidate-segments --contiguous --disable-status --exact --help --hold "
    "--interactive --label --multi-prog --no-allocate --overcommit --oversubscribe --parsable "
    "--preserve-env --quiet --quit-on-interrupt --reboot --spread-job --spread-segments --stepmgr "
    "--test-only --unbuffered --usage --use-min-nodes --verbose --version --wait-for-children "
    "--whole";
const char srun_long_optional_values[] =
    "--bcast --compress --exclusive --external-launcher --hpccheck --immediate --kill-on-bad-exit "
    "--nice --no-kill --oom-kill-step --overlap --propagate --pty --resv-ports --send-libs --x11";

const char srun_container_options[] =
    "--container --container-id --container-image --container-name --singularity-container "
    "--image --edf --environment --uenv";

/* The encoding is LENGTH:BYTES for each word, then this if the line was cut. */
static const char cut_mark[] = "...";

const char *srunline_encode(struct arena *arena, const char *cmdline, size_t size)
{
    struct text text = {.arena = arena};

    for (size_t at = 0; at < size;) {
        const size_t length = strnlen(cmdline + at, size - at);
        if (at + length >= SRUNLINE_MAX_BYTES) {
            text_add(&text, cut_mark);
            break;
        }
        text_addf(&text, "%zu:", length);
        text_add_bytes(&text, cmdline + at, length);
        at += length + 1;
    }
    return text_string(&text);
}

static bool ends_with(struct strings words, struct strings tail)
{
    for (size_t i = 0; i < tail.count; i++)
        if (tail.count >= words.count ||
            !text_is(words.items[words.count - tail.count + i], tail.items[i]))
            return false;
    return true;
}

/* How many of a component's words are the task's command; 0 if it has another or none. The
 * command's own name may differ, since --bcast replaces it, and --multi-prog inserts a file's text
 * after it. */
static size_t command_length(struct strings words, struct strings argv, bool only_component)
{
    if (words.count < 2 || argv.count == 0)
        return 0;
    if (argv.count < words.count && ends_with(words, only_component ? strings_from(argv, 1) : argv))
        return argv.count;
    if (argv.count >= 2 && argv.count <= words.count && ends_with(words, strings_from(argv, 2)) &&
        text_is(words.items[words.count - argv.count + 1], argv.items[0]))
        return argv.count - 1;
    return 0;
}

/* Whether the next word may be this option's value. A plugin's options are not known here. */
static bool may_take_next_word(const char *word)
{
    if (text_starts(word, "--"))
        return !strchr(word, '=') && !text_among(word, srun_long_flags) &&
               !text_among(word, srun_long_optional_values);
    if (word[0] != '-')
        return false;

    const char *letter = word + 1 + strspn(word + 1, srun_flag_letters);
    return letter[0] && !letter[1] && !strchr(srun_optional_value_letters, letter[0]);
}

/* The first of a component's words that is certainly no option, or their count. */
static size_t latest_command_start(struct strings words)
{
    size_t at = 1;

    while (at < words.count && !text_is(words.items[at - 1], "--") &&
           (words.items[at][0] == '-' || may_take_next_word(words.items[at - 1])))
        at++;
    return at;
}

struct srunline srunline_of(struct arena *arena, struct strings words, struct strings argv)
{
    struct srunline line = {.words = words};
    size_t start = 0;
    size_t index = 0;
    bool placed = false;

    line.is_option = arena_array(arena, words.count, sizeof *line.is_option);
    for (; start < words.count; index++) {
        size_t end = start + 1;
        while (end < words.count && !text_is(words.items[end], ":"))
            end++;
        const struct strings component = {words.items + start, end - start};
        const size_t command = command_length(component, argv, component.count == words.count);
        const size_t latest = latest_command_start(component);
        for (size_t i = start + 1; i < end - command && i < start + latest; i++)
            line.is_option[i] = true;
        placed |= command > 0;
        /* A component with no command of its own takes the next one's. */
        if (!placed && end < words.count && latest < component.count)
            line.component = index + 1;
        start = end;
    }
    line.components = index;
    return line;
}

struct srunline srunline_decode(struct arena *arena, const char *encoded, struct strings argv)
{
    struct strings words = {0};
    uint64_t length = 0;

    while (encoded && *encoded && !text_is(encoded, cut_mark)) {
        if (!number_take(&encoded, &length) || *encoded++ != ':' ||
            strnlen(encoded, length) < length)
            return (struct srunline){0};
        strings_add(arena, &words, text_slice(arena, encoded, length));
        encoded += length;
    }

    const bool cut = text_is(encoded, cut_mark);
    if (cut)
        argv.count = 0;
    struct srunline line = srunline_of(arena, words, argv);
    line.cut = cut;
    return line;
}

/* How many words the option takes at `at`: 0 if it is not there. */
static size_t match_option(const struct srunline *line, size_t at, const struct srun_option *option,
                           const char **value)
{
    const char *word = line->words.items[at];
    const size_t length = strcspn(word, "=");
    const char *letter = word[0] == '-' ? word + 1 + strspn(word + 1, srun_flag_letters) : "";
    const char *attached = NULL;

    if (!line->is_option[at])
        return 0;
    if (length >= option->shortest && strncmp(word, option->name, length) == 0)
        attached = word[length] ? word + length + 1 : NULL;
    else if (option->letter && *letter == option->letter)
        attached = letter[1] ? letter + 1 : NULL;
    else if (option->letter && word[0] == '-' &&
             memchr(word, option->letter, (size_t)(letter - word)))
        attached = "";
    else
        return 0;
    if (attached || !option->takes_value || at + 1 == line->words.count) {
        *value = attached ? attached : "";
        return 1;
    }
    *value = line->words.items[at + 1];
    return 2;
}

const char *srunline_value(const struct srunline *line, const struct srun_option *option)
{
    const char *value = NULL;

    for (size_t i = 0; i < line->words.count; i++)
        match_option(line, i, option, &value);
    return value;
}

struct strings srunline_values(struct arena *arena, const struct srunline *line,
                               const struct srun_option *option)
{
    struct strings values = {0};
    const char *value = NULL;

    for (size_t i = 0; i < line->words.count; i++)
        if (match_option(line, i, option, &value) > 0)
            strings_add(arena, &values, value);
    return values;
}

struct strings srunline_command(const struct srunline *line, size_t component)
{
    struct strings command = {0};
    size_t current = 0;

    for (size_t i = 1; i < line->words.count && current <= component; i++) {
        if (text_is(line->words.items[i], ":"))
            current++;
        else if (current == component && !line->is_option[i] && command.count++ == 0)
            command.items = line->words.items + i;
    }
    return command;
}

const char *srunline_as_typed(struct arena *arena, const struct srunline *line,
                              const struct srun_option *option)
{
    const char *typed = NULL;

    for (size_t i = 0; i < line->words.count; i++) {
        const char *word = line->words.items[i];
        const char *value = NULL;
        const size_t words = match_option(line, i, option, &value);
        if (words == 0)
            continue;
        /* Without the -l of -lm. */
        if (word[1] != '-')
            word = text_format(arena, "-%s", strchr(word, option->letter));
        typed = words == 1 ? quote_word(arena, word)
                           : text_format(arena, "%s %s", word, quote_word(arena, value));
    }
    return typed;
}
