/* The value of --hpccheck. */
#include "../fuzz.h"
#include "policy.h"

void fuzz(struct arena *arena, const struct input *input)
{
    const struct settings strict = {.mode = MODE_ENFORCE, .allow_override = false};
    struct words words;
    const char *error = words_parse(arena, input->text, &words);
    const struct policy policy =
        policy_for(arena, &strict, &words, &(struct step){0}, (struct strings){0});

    assert(!error || (!strpbrk(error, "\n\r\033") && !words.has_mode && !words.report));
    assert(words.mode < MODE_COUNT && (words.report || !words.dry_run));
    assert(policy.mode == MODE_ENFORCE && !policy.words.real_program);
    assert(!memchr(policy.words.skipped, true, sizeof policy.words.skipped));
}
