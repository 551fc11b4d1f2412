/* hpccheck explain: a finding's row in the table of checks. */
#include <string.h>

#include "command.h"

enum {
    LINE_WIDTH = 79
};

static void add_paragraph(struct text *text, const char *label, const char *paragraph)
{
    const struct strings words = strings_split(text->arena, paragraph, " ");
    size_t column = LINE_WIDTH;

    text_addf(text, "\n%s", label);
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

static void add_text(struct text *text, const struct check *check)
{
    text_addf(text, "%s: %s\n", check->id, check->summary);
    add_paragraph(text, "When", check->when);
    add_paragraph(text, "What hpccheck does", check->action);
    add_paragraph(text, "Cure", check->cure);
    add_paragraph(text, "Evidence", check->evidence);
}

static void add_json(struct json list, const struct check *check)
{
    const struct json entry = json_add_object(list, NULL);

    json_add_string(entry, "id", check->id);
    json_add_string(entry, "summary", check->summary);
    json_add_string(entry, "when", check->when);
    json_add_string(entry, "action", check->action);
    json_add_string(entry, "cure", check->cure);
    json_add_string(entry, "evidence", check->evidence);
}

static int run(const struct invocation *invocation)
{
    const struct strings operands = invocation->operands;
    const enum check_id wanted = operands.count > 0 ? check_find(operands.items[0]) : CHECK_COUNT;
    const struct json json = command_json(invocation);
    const struct json list = json_add_array(json, "findings");
    struct text text = {.arena = invocation->arena};

    if (operands.count > 1)
        return command_fail(invocation, EX_USAGE, "explain takes one ID");
    if (operands.count == 1 && wanted == CHECK_COUNT)
        return command_fail(invocation, EX_USAGE, "there is no finding \"%s\"; the IDs are %s",
                            operands.items[0], check_ids(invocation->arena));
    for (enum check_id id = 0; id < CHECK_COUNT; id++) {
        if (operands.count == 0 || id == wanted)
            add_json(list, checks[id]);
        if (operands.count == 0)
            text_addf(&text, "%-22s %s\n", checks[id]->id, checks[id]->summary);
        else if (id == wanted)
            add_text(&text, checks[id]);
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
    "Explains the finding that a message names in brackets. Without an ID, lists them all.\n\n"
    "  --json   print JSON\n",
};
