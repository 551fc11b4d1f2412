#include "runtime/torch.h"

#include <arpa/inet.h>
#include <string.h>

#include "base/file.h"
#include "base/number.h"
#include "command/command.h"
#include "command/python.h"
#include "program/program.h"
#include "program/runtime.h"
#include "runtime/failures.h"
#include "runtime/torch_options.h"

enum {
    /* No installer's script is longer. */
    ENTRY_POINT_BYTES = 2048,
};

/* The scripts that pip, conda and setuptools install, and the modules that they call. */
static const struct entry_point {
    const char *script;
    const char *module;
    const char *subcommand;
    bool is_accelerate;
} entry_points[] = {
    {"torchrun", "torch.distributed.run"},
    {NULL, "torch.distributed.launch"},
    {"accelerate", "accelerate.commands.accelerate_cli", "launch", true},
    {"accelerate-launch", "accelerate.commands.launch", NULL, true},
};

/* A site's or a user's own script may have the same name. */
static bool is_installed_script(struct arena *arena, const char *path,
                                const struct entry_point *entry)
{
    struct file file;

    if (!file_read(arena, path, ENTRY_POINT_BYTES, &file))
        return false;
    /* setuptools looks the module up at run time. */
    if (strstr(file.bytes, "\n# EASY-INSTALL-ENTRY-SCRIPT: "))
        return strstr(file.bytes, text_format(arena, "'console_scripts', '%s')", entry->script));
    return strstr(file.bytes, text_format(arena, "\nfrom %s import main\n", entry->module)) &&
           strstr(file.bytes, "sys.exit(main())");
}

static const struct entry_point *find_entry_point(struct arena *arena, const char *directory,
                                                  const struct python_call *call)
{
    for (size_t i = 0; i < COUNT_OF(entry_points); i++) {
        const struct entry_point *entry = &entry_points[i];
        if (text_is(call->module, entry->module) ||
            (call->script && text_is(entry->script, path_base(call->script)) &&
             is_installed_script(arena, path_from(arena, directory, call->script), entry)))
            return entry;
    }
    return NULL;
}

/* N, or MIN:MAX. */
static bool read_group_size(struct arena *arena, struct torch *torch)
{
    const struct strings parts = strings_fields(arena, torch->values[TORCH_NNODES].text, ":");

    if (parts.count == 0 || parts.count > 2)
        return false;
    torch->fewest = number32_or(parts.items[0], 0);
    torch->most = number32_or(parts.items[parts.count - 1], 0);
    return torch->fewest > 0 && torch->fewest <= torch->most;
}

static bool is_loopback(const char *host)
{
    struct in_addr address;

    return text_among(host, "localhost ::1") ||
           (text_starts(host, "127.") && inet_pton(AF_INET, host, &address) == 1);
}

static const char *endpoint_of(struct arena *arena, struct torch *torch)
{
    const struct torch_value *values = torch->values;
    const char *endpoint = text_trim(arena, values[TORCH_ENDPOINT].text);
    const bool uses_address = torch->is_static && !*values[TORCH_ENDPOINT].text;

    torch->host_setting =
        uses_address || !values[TORCH_ENDPOINT].option ? TORCH_ADDRESS : TORCH_ENDPOINT;
    if (torch->is_standalone)
        return "localhost:0";
    if (uses_address)
        return text_format(arena, "%s:%s", values[TORCH_ADDRESS].text, values[TORCH_PORT].text);
    return *endpoint ? endpoint : "localhost";
}

/* HOST, HOST:PORT, or either with an IPv6 address in brackets. */
static bool read_endpoint(struct arena *arena, struct torch *torch)
{
    const char *endpoint = endpoint_of(arena, torch);
    const char *colon = text_ends(endpoint, "]") ? NULL : strrchr(endpoint, ':');
    const size_t length = colon ? (size_t)(colon - endpoint) : strlen(endpoint);
    const bool has_brackets = length > 1 && endpoint[0] == '[' && endpoint[length - 1] == ']';
    const uint64_t port = colon ? number_or(colon + 1, UNLIMITED) : TORCH_C10D_PORT;

    torch->host = has_brackets ? text_slice(arena, endpoint + 1, length - 2)
                               : text_slice(arena, endpoint, length);
    torch->port = (uint16_t)port;
    torch->is_loopback = is_loopback(torch->host);
    return *torch->host && port <= UINT16_MAX && (colon || !torch->is_static);
}

static bool read_rendezvous(struct arena *arena, struct torch *torch)
{
    const struct torch_value *values = torch->values;
    const uint64_t standalone = number_or(values[TORCH_STANDALONE].text, UNLIMITED);
    const char *backend = standalone ? "c10d" : values[TORCH_BACKEND].text;

    torch->is_standalone = standalone != 0;
    torch->is_static = text_is(backend, "static");
    torch->rank = number32_or(values[TORCH_RANK].text, UINT32_MAX);
    torch->has_chosen_host = strstr(values[TORCH_CONF].text, "is_host") != NULL;
    if (standalone == UNLIMITED || torch->rank == UINT32_MAX ||
        !text_among(backend, "static c10d") || strstr(values[TORCH_CONF].text, "store_type") ||
        !read_group_size(arena, torch))
        return false;
    torch->is_elastic = !torch->is_static &&
                        (torch->fewest < torch->most || !text_is(values[TORCH_RESTARTS].text, "0"));
    /* The static backend waits for the larger number. */
    if (torch->is_static)
        torch->fewest = torch->most;
    return read_endpoint(arena, torch);
}

static void describe_python(struct arena *arena, struct program *program,
                            const struct python_call *call)
{
    const struct command *command = program->command;
    const struct entry_point *entry = find_entry_point(arena, command->directory, call);
    struct strings words = call->arguments;
    struct torch torch = {0};

    if (!entry ||
        (entry->subcommand && (words.count == 0 || !text_is(words.items[0], entry->subcommand))))
        return;
    words = strings_from(words, entry->subcommand != NULL);
    torch.last_word = entry->subcommand ? entry->subcommand : python_call_name(call);
    torch.launcher = entry->is_accelerate ? "accelerate launch" : torch.last_word;
    if ((entry->is_accelerate
             ? accelerate_options(arena, words, command->env, command->directory, torch.values)
             : torchrun_options(arena, words, command->env, torch.values)) &&
        read_rendezvous(arena, &torch))
        *program->torch = torch;
}

static bool find_rendezvous(const struct program *program, struct rendezvous_signs *signs)
{
    *signs = (struct rendezvous_signs){program->torch->port, "pt_elastic", "TORCHELASTIC_RUN_ID"};
    return program->torch->launcher != NULL;
}

static const char *label(struct arena *arena, const struct program *program)
{
    (void)arena;
    return program->torch->launcher ? "PyTorch" : NULL;
}

/* It has no abilities: those are its workers', which may run anything. */
const struct runtime torch_runtime = {
    .name = "PyTorch",
    .failures = torch_failures,
    .variable_prefixes = "PET_",
    .facts_size = sizeof(struct torch),
    .label = label,
    .python_launchers = "torchrun torch.distributed.run torch.distributed.launch accelerate "
                        "accelerate-launch accelerate.commands.accelerate_cli "
                        "accelerate.commands.launch",
    .describe_python = describe_python,
    .find_rendezvous = find_rendezvous,
};
