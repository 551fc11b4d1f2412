#include "policy/settings.h"

#include <string.h>

#include "base/file.h"
#include "base/number.h"
#include "base/quote.h"
#include "slurm/hostlist.h"

enum {
    MIN_TIMEOUT_MS = 1,
    MAX_TIMEOUT_MS = 60000,
    MAX_SHOWN_BYTES = 120,
    MAX_KEY_BYTES = 64,
    /* Two, because two swapped letters count as two edits. */
    MAX_TYPOS = 2,
};

#define ACTION_PREFIX "action."

const char *const action_names[ACTION_REFUSE + 1] = {"off", "warn", "fix", "refuse"};

static const char *const rule_prefixes[MODE_COUNT] = {"exempt", "audit", "warn", "fix", "enforce"};
static const char *const selector_names[SELECTOR_COUNT] = {"partitions", "nodes", "users",
                                                           "accounts", "programs"};

struct setter {
    struct arena *arena;
    struct settings *settings;
    const char *value;
};

/* Each of these returns NULL, or what the value should have been. */

static const char *parse_switch(const char *value, bool *on)
{
    if (!text_among_folded(value, "yes true on 1 no false off 0"))
        return "yes or no";
    *on = text_among_folded(value, "yes true on 1");
    return NULL;
}

static const char *set_mode(struct setter set)
{
    if (mode_find(set.value) == MODE_COUNT)
        return "off, audit, warn, fix or enforce";
    set.settings->mode = mode_find(set.value);
    set.settings->mode_is_set = true;
    set.settings->mode_unknown = false;
    return NULL;
}

static const char *set_skip(struct setter set)
{
    const struct strings ids = strings_split(set.arena, set.value, ", \t");
    bool valid = true;

    for (size_t i = 0; i < ids.count; i++) {
        const enum check_id id = check_find(ids.items[i]);
        valid &= id != CHECK_COUNT;
        if (id != CHECK_COUNT)
            set.settings->skipped[id] = true;
    }
    return valid ? NULL : text_format(set.arena, "a list of %s", check_ids(set.arena));
}

static const char *set_memlock_min(struct setter set)
{
    if (!size_parse(set.value, &set.settings->memlock_min))
        return "a size such as 64M, 64MB, 64 MiB or unlimited";
    set.settings->memlock_min_is_set = true;
    return NULL;
}

static const char *set_raise_hard(struct setter set)
{
    return parse_switch(set.value, &set.settings->memlock_raise_hard);
}

static const char *set_allow_override(struct setter set)
{
    return parse_switch(set.value, &set.settings->allow_override);
}

static const char *set_timeout(struct setter set)
{
    static const char expected[] = "a time from 1ms to 60s, such as 3, 3s or 500ms";
    const char *unit = set.value;
    double amount = 0;

    if (!number_take_real(&unit, &amount))
        return expected;
    unit += strspn(unit, " \t");
    if (*unit == '\0' || text_among_folded(unit, "s sec second seconds"))
        amount *= 1000;
    else if (!text_is_folded(unit, "ms"))
        return expected;
    if (amount < MIN_TIMEOUT_MS || amount > MAX_TIMEOUT_MS)
        return expected;
    set.settings->timeout_ms = (uint32_t)amount;
    return NULL;
}

static const char *set_log(struct setter set)
{
    const bool off = text_among_folded(set.value, "off no none false");

    if (!off && set.value[0] != '/' && !text_among_folded(set.value, "syslog on yes true"))
        return "syslog, off or an absolute path";
    set.settings->logs = !off;
    set.settings->log_file = set.value[0] == '/' ? set.value : NULL;
    return NULL;
}

static const char *set_log_steps(struct setter set)
{
    if (!text_among_folded(set.value, "findings all"))
        return "findings or all";
    set.settings->logs_all_steps = text_is_folded(set.value, "all");
    return NULL;
}

static const char *set_watch(struct setter set)
{
    return parse_switch(set.value, &set.settings->watches);
}

static const char *set_read_output(struct setter set)
{
    return parse_switch(set.value, &set.settings->reads_output);
}

static const char *set_sysroot(struct setter set)
{
    if (*set.value && (set.value[0] != '/' || !file_is_directory(set.value)))
        return "the absolute path of a directory";
    set.settings->sysroot = *set.value ? set.value : NULL;
    return NULL;
}

static const char *set_contact(struct setter set)
{
    set.settings->contact = *set.value ? set.value : NULL;
    return NULL;
}

static const char *set_trusted_plugins(struct setter set)
{
    set.settings->trusted_plugins = strings_split(set.arena, set.value, ", \t");
    return NULL;
}

static const char *set_config(struct setter set)
{
    if (*set.value && set.value[0] != '/')
        return "an absolute path";
    set.settings->config = *set.value ? set.value : NULL;
    return NULL;
}

static const struct key {
    const char *name;
    const char *initial;
    const char *(*set)(struct setter);
} keys[] = {
    {"mode", "enforce", set_mode},
    {"skip", "", set_skip},
    {"allow_override", "yes", set_allow_override},
    {"memlock_min", "64M", set_memlock_min},
    {"memlock_raise_hard", "no", set_raise_hard},
    {"timeout", "3s", set_timeout},
    {"watch", "yes", set_watch},
    {"read_output", "yes", set_read_output},
    {"trusted_plugins", "", set_trusted_plugins},
    {"log", "syslog", set_log},
    {"log_steps", "findings", set_log_steps},
    {"contact", "", set_contact},
    {"sysroot", "", set_sysroot},
    {"config", "", set_config},
};

enum {
    RULE_KEYS = MODE_COUNT * SELECTOR_COUNT
};

/* The plain keys, then an action for each finding, then the rules. */
static const char *key_name(struct arena *arena, size_t index)
{
    if (index < COUNT_OF(keys))
        return keys[index].name;
    index -= COUNT_OF(keys);
    if (index < CHECK_COUNT)
        return text_format(arena, ACTION_PREFIX "%s", check_id_text(arena, (enum check_id)index));
    index -= CHECK_COUNT;
    return text_format(arena, "%s_%s", rule_prefixes[index / SELECTOR_COUNT],
                       selector_names[index % SELECTOR_COUNT]);
}

enum {
    KEY_COUNT = COUNT_OF(keys) + CHECK_COUNT + RULE_KEYS
};

struct strings settings_keys(struct arena *arena)
{
    struct strings names = {0};

    for (size_t i = 0; i < KEY_COUNT; i++)
        strings_add(arena, &names, key_name(arena, i));
    return names;
}

bool settings_key_accumulates(const char *key)
{
    for (enum selector selector = 0; selector < SELECTOR_COUNT; selector++)
        if (text_ends(key, selector_names[selector]))
            return true;
    return text_is(key, "skip");
}

static const char *set_action(struct setter set, enum check_id id)
{
    for (enum action action = ACTION_OFF; action <= ACTION_REFUSE; action++) {
        if (text_is_folded(set.value, action_names[action])) {
            set.settings->has_action[id] = true;
            set.settings->action[id] = action;
            return NULL;
        }
    }
    return "off, warn, fix or refuse";
}

static const char *add_rule(struct setter set, enum mode mode, enum selector selector)
{
    struct settings *settings = set.settings;
    const struct strings patterns = hostlist_split(set.arena, set.value);

    for (size_t i = 0; i < patterns.count && selector == SELECT_NODES; i++)
        if (!hostlist_is_valid(patterns.items[i]))
            return "a node list such as n[01-16],gpu*";
    settings->rules =
        arena_grow(set.arena, settings->rules, settings->rule_count, sizeof *settings->rules);
    settings->rules[settings->rule_count++] = (struct rule){mode, selector, patterns};
    return NULL;
}

static const char *set_key(struct setter set, size_t index)
{
    if (index < COUNT_OF(keys))
        return keys[index].set(set);
    index -= COUNT_OF(keys);
    if (index < CHECK_COUNT)
        return set_action(set, (enum check_id)index);
    index -= CHECK_COUNT;
    return add_rule(set, (enum mode)(index / SELECTOR_COUNT),
                    (enum selector)(index % SELECTOR_COUNT));
}

static size_t edit_distance(const char *typed, const char *key)
{
    const size_t length = strnlen(key, MAX_KEY_BYTES);
    size_t row[MAX_KEY_BYTES + 1];

    for (size_t j = 0; j <= length; j++)
        row[j] = j;
    for (size_t i = 0; i < MAX_KEY_BYTES && typed[i]; i++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= length; j++) {
            const size_t replaced = diagonal + ((typed[i] | 0x20) != (key[j - 1] | 0x20));
            diagonal = row[j];
            row[j] = number_min(replaced, number_min(row[j], row[j - 1]) + 1);
        }
    }
    return row[length];
}

static const char *nearest_key(struct arena *arena, const char *typed)
{
    const struct strings names = settings_keys(arena);
    const char *nearest = names.items[0];

    for (size_t i = 1; i < names.count; i++)
        if (edit_distance(typed, names.items[i]) < edit_distance(typed, nearest))
            nearest = names.items[i];
    return nearest;
}

void settings_error(struct arena *arena, struct settings *settings, const char *source,
                    const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    const char *cause = text_vformat(arena, format, arguments);
    va_end(arguments);
    strings_add(arena, &settings->errors,
                quote_visible(arena, text_format(arena, "%s: %s", source, cause)));
}

void settings_note_lost_key(struct arena *arena, struct settings *settings, const char *typed)
{
    const char *nearest = nearest_key(arena, typed);

    if (edit_distance(typed, nearest) > MAX_TYPOS)
        return;
    /* The file that config= was to name may set the mode, unless the line has done so. */
    if (text_is(nearest, "mode") || (text_is(nearest, "config") && !settings->mode_is_set))
        settings->mode_unknown = true;
}

void settings_assign(struct arena *arena, struct settings *settings, const char *key,
                     const char *value, const char *source)
{
    size_t index = 0;

    while (index < KEY_COUNT && !text_is_name(key, key_name(arena, index)))
        index++;
    if (index == KEY_COUNT) {
        settings_error(arena, settings, source, "unknown key \"%s\"; the nearest is %s",
                       quote_brief(arena, key, MAX_SHOWN_BYTES), nearest_key(arena, key));
        settings_note_lost_key(arena, settings, key);
        return;
    }

    const char *name = key_name(arena, index);
    const char *expected =
        value ? set_key((struct setter){arena, settings, value}, index) : "given as KEY=VALUE";
    if (expected) {
        settings_error(arena, settings, source, "%s must be %s, not \"%s\"", name, expected,
                       quote_brief(arena, value ? value : key, MAX_SHOWN_BYTES));
        settings_note_lost_key(arena, settings, name);
        return;
    }
    settings->assignments = arena_grow(arena, settings->assignments, settings->assignment_count,
                                       sizeof *settings->assignments);
    settings->assignments[settings->assignment_count++] = (struct assignment){name, value, source};
}

struct settings *settings_defaults(struct arena *arena)
{
    struct settings *settings = arena_alloc(arena, sizeof *settings);

    for (size_t i = 0; i < COUNT_OF(keys); i++)
        settings_assign(arena, settings, keys[i].name, keys[i].initial, "default");
    settings->mode_is_set = settings->memlock_min_is_set = false;
    return settings;
}
