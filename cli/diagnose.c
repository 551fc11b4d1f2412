/* hpccheck diagnose: the cause and the cure of a failure, from what the job printed. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "command.h"
#include "file_format.h"
#include "inspect/output.h"
#include "job.h"
#include "output/message.h"
#include "program/runtime.h"

enum {
    OPTION_JOB = 'J',
    OPTION_LIST = 'l',
    /* As grep's status is if it finds nothing. */
    STATUS_NOT_RECOGNISED = 1,
};

/* Returns NULL, or what went wrong. */
static const char *scan_descriptor(struct scan *scan, const char *name, int fd)
{
    char start[FILE_FORMAT_BYTES];
    const ssize_t size = TEMP_FAILURE_RETRY(read(fd, start, sizeof start));

    if (size >= 0 && file_format_advice(start, (size_t)size))
        return file_format_advice(start, (size_t)size);
    return size >= 0 && scan_stream(scan, name, fd, (struct span){start, (size_t)size})
               ? NULL
               : strerror(errno);
}

static int scan_file(const struct invocation *invocation, struct scan *scan, const char *path)
{
    const bool is_input = text_is(path, "-");
    const char *name = is_input ? "standard input" : path;
    const int fd = is_input ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC);
    const char *error = fd >= 0 ? scan_descriptor(scan, name, fd) : strerror(errno);

    if (fd >= 0 && !is_input)
        close(fd);
    return error ? command_fail(invocation, EX_NOINPUT, "cannot read %s: %s", name, error) : EX_OK;
}

static void print_json(const struct invocation *invocation, const struct findings *findings)
{
    const struct json json = command_json(invocation);
    const struct json list = json_add_array(json, "findings");

    for (size_t i = 0; i < findings->count; i++) {
        const struct finding *finding = findings->items[i];
        const struct json entry = json_add_object(list, NULL);
        json_add_string(entry, "id", checks[finding->id]->id);
        json_add_string(entry, "title", finding->title);
        json_add_string(entry, "file", finding->line->file);
        json_add_number(entry, "line", finding->line->number);
        json_add_string(entry, "text", finding->line->words);
        json_add_string(entry, "phrase", finding->line->phrase);

        const struct json cures = json_add_array(entry, "cures");
        for (size_t j = 0; j < finding->cure_count; j++) {
            const struct json cure = json_add_object(cures, NULL);
            json_add_string(cure, "condition", finding->cures[j].condition);
            json_add_string(cure, "text", finding->cures[j].text);
        }
    }
    command_print_json(json);
}

static int list_catalogue(const struct invocation *invocation)
{
    const struct catalogue *catalogue = catalogue_new(invocation->arena);
    const struct json json = command_json(invocation);
    const struct json list = json_add_array(json, "texts");

    for (size_t i = 0; i < catalogue->count; i++) {
        const struct failure_text *text = catalogue->texts[i];
        if (!text->id)
            continue;

        const struct json entry = json_add_object(list, NULL);
        json_add_string(entry, "runtime", catalogue->runtimes[i]->name);
        json_add_string(entry, "id", text->id);
        json_add_string(entry, "phrase", catalogue->phrases.items[i]);
        json_add_string(entry, "cause", text->cause);
        json_add_string(entry, "rests_on", text->rests_on);
        if (!invocation->json)
            printf("%-10s %-22s %s\n", catalogue->runtimes[i]->name, text->id,
                   catalogue->phrases.items[i]);
    }
    if (invocation->json)
        command_print_json(json);
    return EX_OK;
}

static int run(const struct invocation *invocation)
{
    static const char *const input[] = {"-"};
    struct arena *arena = invocation->arena;
    const char *id = invocation->options[OPTION_JOB];
    struct job job = {.files = invocation->operands};
    struct scan *scan = scan_new(arena);
    int status = EX_OK;

    if (invocation->options[OPTION_LIST])
        return list_catalogue(invocation);
    if (id ? job.files.count > 0 : job.files.count == 0 && isatty(STDIN_FILENO))
        return command_fail(invocation, EX_USAGE,
                            "give either files, a pipe or --job; to paste a text, give -");
    if (id)
        job = job_ask_slurm(arena, id);
    if (job.error)
        return command_fail(invocation, EX_UNAVAILABLE, "--job %s: %s", id, job.error);
    if (job.files.count == 0)
        job.files = strings_of(arena, input, 1);
    for (size_t i = 0; i < job.files.count; i++)
        if (scan_file(invocation, scan, job.files.items[i]) != EX_OK)
            status = EX_NOINPUT;

    /* The site's settings say what the plugin does unasked, so they do not apply. */
    const struct step step = {.env = job.env, .leads = true, .local_tasks = 1};
    const struct inspection *inspection = inspect_output(
        arena, (struct request){settings_defaults(arena), &(struct job_options){0}, &step}, scan);
    if (invocation->json)
        print_json(invocation, inspection ? &inspection->findings : &(struct findings){0});
    else if (inspection)
        command_print(invocation, messages_of_findings(arena, inspection));
    else if (status == EX_OK)
        puts("hpccheck: recognised no failure of a launch in this output");
    return status == EX_OK && !inspection ? STATUS_NOT_RECOGNISED : status;
}

static const struct option long_options[] = {
    {"job", required_argument, NULL, OPTION_JOB},
    {"list", no_argument, NULL, OPTION_LIST},
    {"json", no_argument, NULL, OPTION_JSON},
    {"help", no_argument, NULL, OPTION_HELP},
    {0},
};

const struct subcommand diagnose_command = {
    "diagnose",
    run,
    "[--json] [FILE... | --job ID | --list]",
    "explain a failed launch from what it printed",
    ":h",
    long_options,
    "Reads a job's output, or standard input, and gives the cause and the cure of each failure "
    "that\n"
    "it recognises. It needs no plugin. Exits 0 if it has recognised one, and 1 if not.\n\n"
    "  --job=ID   ask Slurm for that job's files and shape\n"
    "  --list     list the texts that it knows\n"
    "  --json     print JSON\n",
};
