/* hpccheck summary: what the log says of the steps. */
#include <inttypes.h>
#include <unistd.h>

#include "base/number.h"
#include "log_file.h"
#include "summary/window.h"
#include "summary_print.h"

enum {
    TOP = 't',
    SINCE = 's',
    PROMETHEUS = 'P',
    DEFAULT_TOP = 10,
};

static int summarise(const struct invocation *invocation, uint64_t since, uint64_t top)
{
    struct reader *reader = reader_new(invocation->arena, since);
    const struct strings files = invocation->operands.count > 0
                                     ? invocation->operands
                                     : strings_split(invocation->arena, "-", " ");
    const int status = log_files_read(invocation, files, reader);

    if (reader->store->overflow)
        return command_fail(invocation, EX_DATAERR,
                            "the log is past the limit of %s; choose a shorter window, as with "
                            "--since=7d",
                            reader->store->overflow);
    if (reader->counts.left_out > 0)
        (void)command_fail(invocation, EX_OK,
                           "journalctl left out %" PRIu64 " long record%s; give it --all",
                           reader->counts.left_out, text_plural(reader->counts.left_out));

    const struct summary *summary = summary_make(reader);
    if (invocation->json)
        summary_print_json(invocation, summary);
    else if (invocation->options[PROMETHEUS])
        summary_print_metrics(invocation, summary);
    else
        summary_print_text(invocation, summary, top);
    return status;
}

static int run(const struct invocation *invocation)
{
    const char *const *options = invocation->options;
    const uint64_t top = options[TOP] ? number_or(options[TOP], 0) : DEFAULT_TOP;
    time_t since = 0;

    if (top == 0)
        return command_fail(invocation, EX_USAGE, "--top needs a positive number");
    if (options[SINCE] && !window_start_parse(options[SINCE], time(NULL), &since))
        return command_fail(invocation, EX_USAGE,
                            "--since takes an age such as 12h or 7d, or a date such as 2026-03-01 "
                            "or '2026-03-01 08:30', not \"%s\"",
                            options[SINCE]);
    if (invocation->json && options[PROMETHEUS])
        return command_fail(invocation, EX_USAGE, "choose --json or --prometheus, not both");
    if (invocation->operands.count == 0 && isatty(STDIN_FILENO))
        return command_fail(
            invocation, EX_USAGE,
            "name a log file, or pipe one in: journalctl -t hpccheck | hpccheck summary");
    return summarise(invocation, since > 0 ? (uint64_t)since : 0, top);
}

static const struct option long_options[] = {
    {"since", required_argument, NULL, SINCE}, {"top", required_argument, NULL, TOP},
    {"json", no_argument, NULL, OPTION_JSON},  {"prometheus", no_argument, NULL, PROMETHEUS},
    {"help", no_argument, NULL, OPTION_HELP},  {0},
};

const struct subcommand summary_command = {
    "summary",
    run,
    "[--since=WHEN] [--top=N] [--json | --prometheus] [FILE...]",
    "count the log's steps, their findings and how they ended",
    ":h",
    long_options,
    "Reads hpccheck's records from the files, or from standard input, in any order. They may be\n"
    "plain, in syslog lines or in journalctl's output, JSON included. Other lines are skipped.\n\n"
    "  --since=WHEN   only records from then on: 12h, 7d, yesterday or '2026-03-01 08:30'\n"
    "  --top=N        how many rows each table shows (default: 10)\n"
    "  --json         print JSON, with every row\n"
    "  --prometheus   print metrics for node_exporter's textfile collector\n",
};
