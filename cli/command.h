/* What the subcommands share. */
#ifndef HPCCHECK_CLI_COMMAND_H
#define HPCCHECK_CLI_COMMAND_H

#include <getopt.h>
#include <sysexits.h>

#include "json.h"
#include "policy/settings.h"
#include "rules/check.h"

/* The value of the first field, "schema", in all JSON output. */
enum {
    JSON_SCHEMA = 1
};

struct invocation {
    struct arena *arena;
    const struct subcommand *subcommand;
    bool json;
    /* --config=FILE and --sysroot=DIR, or NULL. */
    const char *config;
    const char *sysroot;
    /* The subcommand's own options by their letter: NULL if absent, "" for a flag. */
    const char *options[128];
    struct strings operands;
};

struct subcommand {
    const char *name;
    /* Returns the exit status. */
    int (*run)(const struct invocation *invocation);
    const char *synopsis;
    const char *summary;
    /* For getopt_long(); the shared ones are named by OPTION_*. Without them, every word is an
     * operand. */
    const char *short_options;
    const struct option *long_options;
    const char *help;
};

enum {
    OPTION_JSON = 'j',
    OPTION_CONFIG = 'f',
    OPTION_SYSROOT = 'r',
    OPTION_HELP = 'h'
};

extern const struct subcommand check_command, diagnose_command, node_command, explain_command,
    config_command, summary_command, gather_command, choose_pmi_command;

/* Prints one line to standard error, and returns `status`. */
int command_fail(const struct invocation *invocation, int status, const char *format, ...)
    PRINTF_LIKE(3, 4);

/* What is wrong, after getopt_long() has returned '?' or ':' as `code`. */
const char *command_option_error(struct arena *arena, int code, char *const *argv);

void command_print_help(const struct subcommand *subcommand);

/* To standard output; with colour if that is a terminal. */
void command_print(const struct invocation *invocation, const char *text);

struct json command_json(const struct invocation *invocation);
void command_print_json(struct json json);

#endif
