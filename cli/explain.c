/* hpccheck explain: a finding's row in the table of checks. */
#include <string.h>

#include "command.h"
#include "output/notices.h"

enum {
    LINE_WIDTH = 79
};

static void add_paragraph(struct text *text, const char *paragraph)
{
    const struct strings words = strings_split(text->arena, paragraph, " ");
    size_t column = LINE_WIDTH;

    for (size_t i = 0; i < words.count; i++) {
        if (column + 1 + strlen(words.items[i]) > LINE_WIDTH) {
            text_add(text, "\n ");
            column = 1;
        }
        text_addf(text, " %s", words.items[i]);
        column += 1 + strlen(words.items[i]);
    }
    text_add(text, "\n");
}

static void add_section(struct text *text, const char *label, const char *prose)
{
    const struct strings paragraphs = strings_split(text->arena, prose, "\n");

    text_addf(text, "\n%s", label);
    for (size_t i = 0; i < paragraphs.count; i++)
        add_paragraph(text, paragraphs.items[i]);
}

static void add_text(struct text *text, const struct check *check)
{
    text_addf(text, "%s: %s\n", check->id, check->summary);
    add_section(text, "When", check->when);
    add_section(text, "What hpccheck does", check->action);
    add_section(text, "Cure", check->cure);
    add_section(text, "Evidence", check->evidence);
    text_add(text, "\nThe manual page hpccheck-findings(7) defines the terms.\n");
}

/* Our JSON strings hold no control characters. */
static const char *as_one_paragraph(struct arena *arena, const char *prose)
{
    return strings_join(arena, strings_split(arena, prose, "\n"), " ");
}

static void add_json(struct arena *arena, struct json list, const struct check *check)
{
    const struct json entry = json_add_object(list, NULL);

    json_add_string(entry, "id", check->id);
    json_add_string(entry, "summary", check->summary);
    json_add_string(entry, "when", as_one_paragraph(arena, check->when));
    json_add_string(entry, "action", as_one_paragraph(arena, check->action));
    json_add_string(entry, "cure", as_one_paragraph(arena, check->cure));
    json_add_string(entry, "evidence", as_one_paragraph(arena, check->evidence));
}

static const struct check *find_entry(struct arena *arena, const char *typed)
{
    /* It may have been copied from a message with its brackets. */
    const struct strings bare = strings_split(arena, typed, "[]:");
    const char *id = bare.count == 1 ? bare.items[0] : typed;

    for (size_t i = 0; i < NOTICE_COUNT; i++)
        if (text_is_name(id, notices[i].id))
            return &notices[i];
    return check_find(id) < CHECK_COUNT ? checks[check_find(id)] : NULL;
}

static void add_all(struct text *text, struct json list)
{
    for (enum check_id id = 0; id < CHECK_COUNT; id++) {
        text_addf(text, "%-22s %s\n", checks[id]->id, checks[id]->summary);
        add_json(text->arena, list, checks[id]);
    }
}

static int run(const struct invocation *invocation)
{
    const struct strings operands = invocation->operands;
    const struct check *wanted =
        operands.count == 1 ? find_entry(invocation->arena, operands.items[0]) : NULL;
    const struct json json = command_json(invocation);
    const struct json list = json_add_array(json, "findings");
    struct text text = {.arena = invocation->arena};

    if (operands.count > 1)
        return command_fail(invocation, EX_USAGE, "explain takes one ID");
    if (operands.count == 1 && !wanted)
        return command_fail(invocation, EX_USAGE, "there is no finding \"%s\"; the IDs are %s",
                            operands.items[0], check_ids(invocation->arena));
    if (wanted) {
        add_json(invocation->arena, list, wanted);
        add_text(&text, wanted);
    } else {
        add_all(&text, list);
    }
    if (invocation->json)
        command_print_json(json);
    else
        command_print(invocation, text_string(&text));
    return EX_OK;
}

static const struct option long_options[] = {
    {"json", no_argument, NULL, OPTION_JSON},
    {"help", no_argument, NULL, OPTION_HELP},
    {0},
};

const struct subcommand explain_command = {
    "explain",
    run,
    "[--json] [ID]",
    "explain a finding, or list them all",
    ":h",
    long_options,
    "Explains the ID that a message names in brackets: a finding, or settings or internal, which\n"
    "are about hpccheck itself. Without an ID, lists the findings.\n\n"
    "  --json   print JSON\n",
};
