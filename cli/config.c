/* hpccheck config: the settings in effect, and whether the plugin and the inspector can work. */
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "archive.h"
#include "base/file.h"
#include "base/number.h"
#include "base/quote.h"
#include "elf/object.h"
#include "installation.h"
#include "output/report.h"
#include "slurm/cluster.h"
#include "wire/version.h"

struct review {
    struct installation installation;
    const char *plugin;
    /* 2205 for 22.05; 0 if unknown. */
    unsigned plugin_release;
    unsigned slurm_release;
    struct strings errors;
};

/* Every Slurm plugin exports the version that it was built for, which is what Slurm compares. */
static unsigned release_of(struct arena *arena, const char *path)
{
    struct object object = {0};
    struct file file;
    uint32_t version = 0;

    if (!file_map(arena, path, &file) ||
        object_parse(arena, (struct span){file.bytes, file.size}, &object) != OBJECT_OK)
        return 0;
    const struct span data = object_data(&object, "plugin_version");
    if (data.size >= sizeof version)
        memcpy(&version, data.bytes, sizeof version);
    return (version >> 16 & 0xff) * 100 + (version >> 8 & 0xff);
}

static unsigned installed_release(struct arena *arena, const struct cluster *cluster)
{
    static const char *const common_plugins[] = {"auth_munge.so", "auth_none.so", "mpi_pmi2.so"};
    unsigned release = 0;

    for (size_t i = 0; i < cluster->plugin_directories.count; i++)
        for (size_t j = 0; j < COUNT_OF(common_plugins) && release == 0; j++)
            release = release_of(
                arena, path_from(arena, cluster->plugin_directories.items[i], common_plugins[j]));
    return release;
}

static const char *release_text(struct arena *arena, unsigned release)
{
    return release ? text_format(arena, "%02u.%02u", release / 100, release % 100) : NULL;
}

/* The version of the requests and plans in a plugin or an inspector, or NULL. */
static const char *protocol_of(struct arena *arena, const char *path)
{
    struct file file;
    const char *start =
        file_map(arena, path, &file)
            ? memmem(file.bytes, file.size, PROTOCOL_VERSION_START, strlen(PROTOCOL_VERSION_START))
            : NULL;

    if (!start)
        return NULL;
    return text_slice(arena, start,
                      number_min(PROTOCOL_VERSION_BYTES, (size_t)(file.bytes + file.size - start)));
}

/* Why the plugin can get no plan from the inspector, or NULL. */
static const char *inspector_fault(struct arena *arena, const char *plugin)
{
    const char *wanted = protocol_of(arena, plugin);
    struct stat status;

    if (!wanted)
        return NULL;
    if (stat(INSPECTOR_PATH, &status) != 0)
        return text_format(arena, "cannot be run: %s", strerror(errno));
    if (!S_ISREG(status.st_mode) || !(status.st_mode & S_IXOTH))
        return "cannot be run: it is not executable by all users";

    const char *found = protocol_of(arena, INSPECTOR_PATH);
    if (text_is(found, wanted))
        return NULL;
    return text_format(arena, "is of another version than the plugin: it has %s, and the plugin %s",
                       found ? found : "no version", wanted);
}

static void review_plugstack(struct arena *arena, const struct installation *installation,
                             struct strings *errors)
{
    if (installation->required)
        strings_add(
            arena, errors,
            text_format(
                arena,
                "%s: write \"optional\"; a \"required\" plugin that fails to load drains nodes",
                installation->source));
    if (installation->listings.count > 1)
        strings_add(arena, errors,
                    text_format(arena,
                                "the plugin is listed %zu times: at %s. Slurm runs it once for "
                                "each line, and the lines' settings are not combined; keep only "
                                "one",
                                installation->listings.count,
                                strings_join(arena, installation->listings, ", and at ")));
}

static struct review make_review(const struct invocation *invocation)
{
    struct arena *arena = invocation->arena;
    struct review review = {installation_find(invocation)};
    const struct installation *installation = &review.installation;

    review.plugin = installation->plugin ? installation->plugin : PLUGIN_PATH;
    review.plugin_release = release_of(arena, review.plugin);
    review.slurm_release = installed_release(arena, installation->cluster);
    review.errors = strings_of(arena, installation->settings->errors.items,
                               installation->settings->errors.count);
    if (installation->plugin && review.plugin_release == 0)
        strings_add(arena, &review.errors,
                    text_format(arena, "%s: %s is missing, or not a Slurm plugin",
                                installation->source, review.plugin));
    if (review.plugin_release && review.slurm_release &&
        review.plugin_release != review.slurm_release)
        strings_add(
            arena, &review.errors,
            text_format(arena,
                        "%s does not match the installed Slurm: it was built for %s, and Slurm %s "
                        "will not load it; rebuild it",
                        review.plugin, release_text(arena, review.plugin_release),
                        release_text(arena, review.slurm_release)));

    const char *fault = inspector_fault(arena, review.plugin);
    if (fault)
        strings_add(arena, &review.errors,
                    text_format(arena,
                                "the inspector %s %s; steps run unchecked until hpccheck is "
                                "installed again",
                                INSPECTOR_PATH, fault));
    review_plugstack(arena, installation, &review.errors);

    const char *sysroot = installation->settings->sysroot;
    if (sysroot && !archive_is_machine(arena, sysroot))
        strings_add(arena, &review.errors,
                    text_format(arena,
                                "sysroot: %s is not a recorded machine, so every node would seem "
                                "to have no adapters",
                                sysroot));
    return review;
}

static bool is_in_effect(const struct settings *settings, size_t index)
{
    const struct assignment *assignment = &settings->assignments[index];
    const bool adds = settings_key_accumulates(assignment->key) && *assignment->value;

    for (size_t i = index + 1; i < settings->assignment_count && !adds; i++)
        if (text_is(settings->assignments[i].key, assignment->key))
            return false;
    return true;
}

/* The same value, however it was spelled. */
static const char *value_in_effect(struct arena *arena, const struct settings *settings,
                                   const struct assignment *assignment)
{
    const char *key = assignment->key;

    if (text_is(key, "mode"))
        return mode_names[settings->mode];
    if (text_is(key, "memlock_min"))
        return size_text(arena, settings->memlock_min);
    if (text_is(key, "timeout"))
        return text_format(arena, "%" PRIu32 " ms", settings->timeout_ms);
    if (text_is(key, "allow_override"))
        return settings->allow_override ? "yes" : "no";
    if (text_is(key, "memlock_raise_hard"))
        return settings->memlock_raise_hard ? "yes" : "no";
    if (text_is(key, "log") && !settings->log_file)
        return settings->logs ? "syslog" : "off";
    if (text_starts(key, "action."))
        return action_names[settings->action[check_find(key + strlen("action."))]];
    return assignment->value;
}

/* What another plugin keeps hpccheck from being sure of; NULL for nothing. */
static const char *doubt_of(struct arena *arena, const struct spank_plugin *plugin)
{
    if (plugin->may_change_command)
        return text_format(arena, "%s, so no step is refused or fixed on what its files show",
                           plugin->may_change_command);
    return plugin->may_change_variables ? "it sets variables after hpccheck, so no step is refused "
                                          "on a library path or a tuning variable"
                                        : NULL;
}

/* Defaults would pass for the cluster's settings. */
static size_t known_settings(const struct invocation *invocation,
                             const struct installation *installation)
{
    return installation->why_unknown && !invocation->config
               ? 0
               : installation->settings->assignment_count;
}

static void add_other_plugins(struct json list, const struct installation *installation)
{
    const struct plugstack *stack = &installation->cluster->plugstack;

    for (const struct spank_plugin *plugin = stack->items; plugin < stack->items + stack->count;
         plugin++) {
        if (!doubt_of(list.arena, plugin))
            continue;

        const struct json entry = json_add_object(list, NULL);
        json_add_string(entry, "path", plugin->path);
        json_add_string(entry, "doubt", doubt_of(list.arena, plugin));
        json_add_bool(entry, "trusted",
                      plugin_is_among(plugin, installation->settings->trusted_plugins));
    }
}

static void print_other_plugins(struct text *text, const struct installation *installation)
{
    const struct cluster *cluster = installation->cluster;
    const struct plugstack *stack = &cluster->plugstack;

    for (const struct spank_plugin *plugin = stack->items; plugin < stack->items + stack->count;
         plugin++) {
        const char *doubt = doubt_of(text->arena, plugin);
        if (doubt && plugin_is_among(plugin, installation->settings->trusted_plugins))
            report_line(text, "trusts", "%s", plugin->path);
        else if (doubt)
            report_line(text, "doubts",
                        "%s: %s; if it leaves tasks as they are, add %s to trusted_plugins",
                        plugin->path, doubt, path_base(plugin->path));
    }
    if (installation->source && (stack->unread || cluster->unread))
        report_line(text, "doubts", "%s: it cannot be read, and may name a plugin or a TaskProlog",
                    stack->unread ? stack->unread : cluster->unread);
}

static void print_json(const struct invocation *invocation, const struct review *review)
{
    const struct settings *settings = review->installation.settings;
    const struct json json = command_json(invocation);
    const struct json plugin = json_add_object(json, "plugin");

    json_add_string(plugin, "path", review->plugin);
    json_add_string(plugin, "enabled_at", review->installation.source);
    json_add_string(plugin, "why_unknown", review->installation.why_unknown);
    json_add_string(plugin, "built_for", release_text(json.arena, review->plugin_release));
    json_add_string(plugin, "slurm", release_text(json.arena, review->slurm_release));
    if (review->plugin_release && review->slurm_release)
        json_add_bool(plugin, "matches", review->plugin_release == review->slurm_release);
    else
        json_add_string(plugin, "matches", NULL);

    const struct json list = json_add_array(json, "settings");
    for (size_t i = 0; i < known_settings(invocation, &review->installation); i++) {
        if (!is_in_effect(settings, i))
            continue;
        const struct json entry = json_add_object(list, NULL);
        json_add_string(entry, "key", settings->assignments[i].key);
        json_add_string(entry, "value",
                        value_in_effect(json.arena, settings, &settings->assignments[i]));
        json_add_string(entry, "source", settings->assignments[i].source);
    }
    add_other_plugins(json_add_array(json, "other_plugins"), &review->installation);
    json_add_strings(json, "errors", review->errors);
    command_print_json(json);
}

static void print_text(const struct invocation *invocation, const struct review *review)
{
    struct arena *arena = invocation->arena;
    const struct installation *installation = &review->installation;
    const struct settings *settings = installation->settings;
    struct text text = {.arena = arena};

    text_add(&text, "Plugin\n");
    report_line(&text, "file", "%s", review->plugin);
    if (installation->source)
        report_line(&text, "enabled", "at %s", installation->source);
    else if (installation->why_unknown)
        report_line(&text, "enabled", "unknown: %s", installation->why_unknown);
    else
        report_line(&text, "enabled", "no: it is not in %s", installation->cluster->plugstack.path);
    if (!review->plugin_release || !review->slurm_release)
        report_line(&text, "Slurm", "unknown, since %s was not found",
                    review->plugin_release ? "Slurm" : "the plugin");
    else
        report_line(&text, "Slurm", "built for %s, which %s the installed %s",
                    release_text(arena, review->plugin_release),
                    review->plugin_release == review->slurm_release ? "matches" : "does not match",
                    release_text(arena, review->slurm_release));
    print_other_plugins(&text, installation);

    text_add(&text, known_settings(invocation, installation) > 0
                        ? "Settings\n"
                        : "Settings\n  unknown; to see a node's, run srun hpccheck config\n");
    for (size_t i = 0; i < known_settings(invocation, installation); i++) {
        const struct assignment *assignment = &settings->assignments[i];
        const char *setting = text_format(arena, "%s = %s", assignment->key,
                                          value_in_effect(arena, settings, assignment));
        if (is_in_effect(settings, i))
            text_addf(&text, "  %-40s # %s\n", quote_visible(arena, setting),
                      quote_visible(arena, assignment->source));
    }
    if (settings->mode == MODE_OFF)
        text_add(&text, "With mode=off, no other setting has any effect.\n");
    for (size_t i = 0; i < review->errors.count; i++)
        text_addf(&text, "hpccheck: error: %s\n", quote_visible(arena, review->errors.items[i]));
    if (settings->errors.count > 0)
        text_add(&text, "Until the settings are mended, steps run and none is refused.\n");
    command_print(invocation, text_string(&text));
}

static int run(const struct invocation *given)
{
    struct invocation invocation = *given;

    if (given->operands.count > (given->config ? 0U : 1U))
        return command_fail(given, EX_USAGE, "config takes one file");
    if (given->operands.count == 1)
        invocation.config = given->operands.items[0];

    const struct review review = make_review(&invocation);
    if (invocation.json)
        print_json(&invocation, &review);
    else
        print_text(&invocation, &review);
    return review.errors.count > 0 ? EX_CONFIG : EX_OK;
}

static const struct option long_options[] = {
    {"config", required_argument, NULL, OPTION_CONFIG},
    {"json", no_argument, NULL, OPTION_JSON},
    {"help", no_argument, NULL, OPTION_HELP},
    {0},
};

const struct subcommand config_command = {
    "config",
    run,
    "[--json] [FILE]",
    "check the settings, and show which line set each",
    ":h",
    long_options,
    "Checks the settings on the plugstack line and in its file, shows what is in effect and where\n"
    "it was set, and says whether the plugin matches the installed Slurm and its own inspector.\n"
    "Exits 78 on an error.\n\n"
    "  FILE, --config=FILE   check this file in place of the installed settings\n"
    "  --json                print JSON\n",
};
