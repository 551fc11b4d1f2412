#include "policy/job_options.h"

#include <string.h>

#include "base/quote.h"

enum {
    MAX_SHOWN_BYTES = 200
};

const char *const mode_names[MODE_COUNT] = {"off", "audit", "warn", "fix", "enforce"};

enum mode mode_find(const char *name)
{
    enum mode mode = 0;

    while (mode < MODE_COUNT && !text_is_folded(name, mode_names[mode]))
        mode++;
    return mode;
}

/* `skipping` says that the last word was a skip, so that "skip=a,b" skips both. */
static const char *take_word(struct arena *arena, const char *word, bool *skipping,
                             struct job_options *job_options)
{
    const size_t length = strcspn(word, "=");
    const char *key = text_slice(arena, word, length);
    const char *value = word[length] ? word + length + 1 : NULL;
    const bool goes_on = *skipping && check_find(word) != CHECK_COUNT;

    *skipping = goes_on || (value && text_is_name(key, "skip"));
    if (*skipping) {
        const char *id = goes_on ? word : value;
        if (check_find(id) == CHECK_COUNT)
            return text_format(arena, "there is no finding \"%s\" to skip; the IDs are %s",
                               quote_brief(arena, id, MAX_SHOWN_BYTES), check_ids(arena));
        job_options->skipped[check_find(id)] = true;
    } else if (mode_find(word) != MODE_COUNT) {
        job_options->has_mode = true;
        job_options->mode = mode_find(word);
    } else if (text_is_name(word, "report")) {
        job_options->report = true;
    } else if (text_is_name(word, "dry-run")) {
        job_options->report = job_options->dry_run = true;
    } else if (value && *value && text_is_name(key, "program")) {
        job_options->real_program = value;
    } else {
        return text_format(arena,
                           "\"%s\" is not a word that hpccheck knows; the words are off, audit, "
                           "warn, fix, enforce, report, dry-run, skip=ID and program=PATH",
                           quote_brief(arena, word, MAX_SHOWN_BYTES));
    }
    return NULL;
}

/* Slurm passes a bare option on in any of these three ways. */
static const char *words_of(const char *text)
{
    return !text || !*text || text_is(text, "(null)") ? "report" : text;
}

const char *job_options_join(struct arena *arena, const char *earlier, const char *text)
{
    return text_format(arena, "%s%s%s", earlier ? earlier : "", earlier ? "," : "", words_of(text));
}

bool job_options_have_dry_run(struct arena *arena, const char *text)
{
    const struct strings list = strings_split(arena, text, ",");

    for (size_t i = 0; i < list.count; i++)
        if (text_is_name(text_trim(arena, list.items[i]), "dry-run"))
            return true;
    return false;
}

const char *job_options_parse(struct arena *arena, const char *text,
                              struct job_options *job_options)
{
    text = words_of(text);

    const struct strings list = strings_split(arena, text, ",");
    bool skipping = false;

    *job_options = (struct job_options){.text = text};
    for (size_t i = 0; i < list.count; i++) {
        const char *error =
            take_word(arena, text_trim(arena, list.items[i]), &skipping, job_options);
        if (error) {
            *job_options = (struct job_options){0};
            return error;
        }
    }
    return NULL;
}
