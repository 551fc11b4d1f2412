/* The site's settings. The text is the plugstack line, and the rest is the file /etc/site.conf. */
#include "../fuzz.h"
#include "output/message.h"

void fuzz(struct arena *arena, const struct input *input)
{
    const struct step step = {.user = "ada", .account = "x", .partition = "p", .node_name = "n01"};

    fuzz_put("/etc/site.conf", input->rest);

    const struct settings *settings =
        settings_load(arena, strings_split(arena, input->text, " \t\n"), "plugstack.conf:1", 0);
    const struct policy policy = policy_for(arena, settings, &(struct job_options){0}, &step,
                                            strings_split(arena, "/bin/a", " "));
    assert(settings->timeout_ms > 0 && settings->timeout_ms <= 60000);
    assert(policy.mode < (settings->errors.count > 0 ? MODE_ENFORCE : MODE_COUNT));
    for (size_t i = 0; i < settings->errors.count; i++)
        assert(!strpbrk(settings->errors.items[i], "\n\r\033"));
    messages_about_policy(arena, &policy);
}
