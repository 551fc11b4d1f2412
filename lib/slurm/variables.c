#include "slurm/variables.h"

#include <string.h>

#include "base/env.h"
#include "base/number.h"
#include "slurm/identity.h"

/* Slurm's own, and pyxis's before and after it has entered the image. */
static const char *const container_variables[] = {
    "SLURM_CONTAINER",      "SLURM_CONTAINER_ID", "PYXIS_CONTAINER_IMAGE",
    "PYXIS_CONTAINER_NAME", "ENROOT_PID",
};

/* Slurm passes a plugin's option on as _SLURM_SPANK_OPTION_plugin_option_name. */
static bool is_container_option_variable(const char *entry)
{
    static const char *const endings[] = {
        "_container=", "_container_image=", "_container_name=", "_image=", "_edf=", "_environment=",
        "_uenv="};
    const char *option =
        entry[0] == '_' || entry[0] == 'S' ? strstr(entry, "_SLURM_SPANK_OPTION_") : NULL;
    const char *equals = option ? strchr(entry, '=') : NULL;

    for (size_t i = 0; i < COUNT_OF(endings) && equals > option; i++)
        if (text_starts(equals + 1 - number_min(strlen(endings[i]), (size_t)(equals - option)),
                        endings[i]))
            return true;
    return false;
}

bool step_names_container(struct strings env)
{
    for (size_t i = 0; i < COUNT_OF(container_variables); i++)
        if (env_value(env, container_variables[i]))
            return true;
    for (size_t i = 0; i < env.count; i++)
        if (is_container_option_variable(env.items[i]))
            return true;
    return false;
}

bool step_encloses(struct strings env)
{
    /* srun does not pass the second variable on to a step. */
    return number32_or(env_get(env, "SLURM_STEP_ID"), UINT32_MAX) <= LAST_ORDINARY_STEP &&
           !env_get(env, SUBMITTER_VARIABLE);
}

const char *srun_command_encode(struct arena *arena, struct strings words)
{
    struct text text = {.arena = arena};

    for (size_t i = 0; i < words.count && text.length <= SRUN_COMMAND_MAX_BYTES; i++)
        text_addf(&text, "%zu:%s", strlen(words.items[i]), words.items[i]);
    return text.length <= SRUN_COMMAND_MAX_BYTES ? text_string(&text) : "";
}

struct strings srun_command_decode(struct arena *arena, const char *encoded)
{
    struct strings words = {0};
    uint64_t length = 0;

    for (; encoded && *encoded; encoded += length) {
        if (!number_take(&encoded, &length) || *encoded++ != ':' ||
            strnlen(encoded, length) < length)
            return (struct strings){0};
        strings_add(arena, &words, text_slice(arena, encoded, length));
    }
    return words;
}
