/* A job's output, through to the message; and the same bytes as a batch script. */
#include "inspect/output.h"
#include "../fuzz.h"
#include "base/quote.h"
#include "inspect/script_signs.h"
#include "output/message.h"

void fuzz(struct arena *arena, const struct input *input)
{
    static const char *const script[] = {"/output"};
    const struct step step = {.leads = true, .local_tasks = 1};
    struct scan *scan = scan_new(arena);

    fuzz_put(script[0], input->bytes);
    scan_edges(scan, script[0], 0);
    (void)script_owns_failure(arena, strings_of(arena, script, 1), false);

    const struct inspection *inspection = inspect_output(
        arena, (struct request){settings_defaults(arena), &(struct job_options){0}, &step}, scan);
    const struct strings lines =
        strings_split(arena, inspection ? messages_of_findings(arena, inspection) : "", "\n");
    for (size_t i = 0; i < lines.count; i++)
        assert(text_is(lines.items[i], quote_visible(arena, lines.items[i])));
}
