#include "step/srunline.h"

#include <string.h>

#include "base/number.h"
#include "base/quote.h"

const struct srun_option srun_mpi = {"--mpi", sizeof "--mp" - 1, 0, true};
const struct srun_option srun_distribution = {"--distribution", sizeof "--dist" - 1, 'm', true};
const struct srun_option srun_task_prolog = {"--task-prolog", sizeof "--task-p" - 1, 0, true};
const struct srun_option srun_multi_prog = {"--multi-prog", sizeof "--mu" - 1, 0, false};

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

/* A component with no command of its own takes the next one's. */
static bool may_have_command(struct strings words)
{
    for (size_t i = 1; i < words.count; i++)
        if (words.items[i][0] != '-' &&
            (words.items[i - 1][0] != '-' || strchr(words.items[i - 1], '=') ||
             (words.items[i - 1][1] != '-' && strlen(words.items[i - 1]) > 2)))
            return true;
    return false;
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
        for (size_t i = start + 1; i < end - command; i++)
            line.is_option[i] = true;
        placed |= command > 0;
        if (!placed && end < words.count && may_have_command(component))
            line.component = index + 1;
        start = end;
    }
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
    struct srunline line = srunline_of(arena, words, cut ? (struct strings){0} : argv);
    line.cut = cut;
    return line;
}

/* How many words the option takes at `at`: 0 if it is not there. */
static size_t match_option(const struct srunline *line, size_t at, const struct srun_option *option,
                           const char **value)
{
    const char *word = line->words.items[at];
    const size_t length = strcspn(word, "=");
    const char *attached = NULL;

    if (!line->is_option[at])
        return 0;
    if (length >= option->shortest && strncmp(word, option->name, length) == 0)
        attached = word[length] ? word + length + 1 : NULL;
    else if (option->letter && word[0] == '-' && word[1] == option->letter)
        attached = word[2] ? word + 2 : NULL;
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

const char *srunline_with(struct arena *arena, const struct srunline *line,
                          const struct srun_option *option, const char *value)
{
    struct strings words = {0};

    if (line->words.count == 0 || line->cut)
        return NULL;
    strings_add(arena, &words, line->words.items[0]);
    /* srun takes --mpi only in the first component. */
    strings_add(arena, &words, text_format(arena, "%s=%s", option->name, value));
    for (size_t i = 1; i < line->words.count;) {
        const char *old = NULL;
        const size_t taken = match_option(line, i, option, &old);
        if (taken == 0)
            strings_add(arena, &words, line->words.items[i]);
        i += taken > 0 ? taken : 1;
    }
    return quote_command(arena, words);
}
