/* The small part of the shell's language that wrapper scripts use. Whatever bash or dash might read
 * in another way than we do is left out. */
#ifndef HPCCHECK_SHELL_SYNTAX_H
#define HPCCHECK_SHELL_SYNTAX_H

#include "base/text.h"

enum shell_part_kind {
    PART_TEXT,
    /* $NAME, $1, $# and the like; in braces, perhaps with an operator and its word. */
    PART_PARAMETER,
    /* $@ and $* */
    PART_ARGUMENTS,
    /* ${NAME[inner]} and ${#NAME[@]} */
    PART_ELEMENT,
    PART_LENGTH,
    /* $((inner)) */
    PART_ARITHMETIC,
};

struct shell_part {
    enum shell_part_kind kind;
    bool quoted;
    /* The text itself, or the parameter's name. */
    const char *text;
    /* "-", ":-", "+" or ":+", whose word is `inner`; or NULL. */
    const char *condition;
    struct shell_part *inner;
    struct shell_part *next;
};

struct shell_word {
    /* For NAME=VALUE; `parts` is then only the value. */
    const char *name;
    struct shell_part *parts;
    /* NAME=(elements) */
    bool is_array;
    struct shell_word *elements;
    struct shell_word *next;
};

enum shell_command_kind {
    COMMAND_SIMPLE,
    /* [[ words ]] */
    COMMAND_TEST,
    COMMAND_IF,
    COMMAND_CASE,
};

/* When a command runs, by the status of the one before it. */
enum shell_link {
    LINK_ALWAYS,
    LINK_AND,
    LINK_OR,
};

/* One way through an `if` or a `case`. An `else` has neither condition nor patterns. */
struct shell_branch {
    struct shell_command *condition;
    struct shell_word *patterns;
    struct shell_command *body;
    struct shell_branch *next;
};

struct shell_command {
    enum shell_command_kind kind;
    enum shell_link link;
    bool negated;
    unsigned line;
    /* For a `case`, its subject. */
    struct shell_word *words;
    struct shell_branch *branches;
    struct shell_command *next;
};

/* The first reason why a script is not accepted. */
struct shell_objection {
    /* A clause, such as "has a pipe"; NULL if there is none. */
    const char *clause;
    /* 0 if it is about no one line. */
    unsigned line;
};

/* The script's commands, unless it sets an objection. `is_bash` allows arrays and [[ ]]. */
const struct shell_command *shell_parse(struct arena *arena, const char *source, bool is_bash,
                                        struct shell_objection *objection);

/* The word's text if it has no quotes or expansions, and is no assignment; else NULL. */
const char *shell_word_plain(const struct shell_word *word);

/* The length of the variable's name that the text starts with. */
size_t shell_name_length(const char *text);

#endif
