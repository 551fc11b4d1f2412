/* hpccheck gather: an archive of the node facts that we read, and nothing else. */
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "archive.h"
#include "base/file.h"
#include "base/number.h"
#include "base/quote.h"
#include "node/node.h"
#include "prediction.h"
#include "program/files.h"
#include "slurm/step.h"

#define MAX_FILE_BYTES MIB

/* No GUID, address or host name is among these. */
static const char *const patterns[] = {
    "sys/class/infiniband/*/{nctxts,nfreectxts,parent,device/vendor}",
    "sys/class/infiniband/*/ports/*/{state,link_layer,lid}",
    "sys/module/{mlx4_core,ib_mthca}/parameters/{log_num_mtt,num_mtt,log_mtts_per_seg}",
    "sys/module/mlx4_core/version",
    "sys/class/net/*/operstate",
    "proc/meminfo",
    /* What hwloc needs for RAM and cores. */
    "sys/devices/system/{cpu,node}/{online,possible}",
    "sys/devices/system/cpu/cpu[0-9]*/topology/{*_id,*_siblings,*_cpus}",
    "sys/devices/system/node/node[0-9]*/{cpumap,meminfo}",
};

struct gathering {
    struct arena *arena;
    struct node *node;
    const char *directory;
    size_t files;
    bool failed;
};

static void store(struct gathering *gathering, const char *name, const char *text)
{
    char *path = text_format(gathering->arena, "%s/%s", gathering->directory, name);

    for (char *slash = path + strlen(gathering->directory); (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, S_IRWXU);
        *slash = '/';
    }
    FILE *file = fopen(path, "we");
    gathering->failed |= !file || fputs(text, file) < 0;
    gathering->failed |= file && fclose(file) != 0;
    gathering->files++;
}

static void release_glob(void *matches)
{
    globfree(matches);
}

/* The root is the working directory, so that its own name is not taken for a pattern. */
static void copy_matches(struct gathering *gathering, const char *pattern)
{
    glob_t *matches = arena_guard(gathering->arena, sizeof *matches, release_glob);

    if (glob(pattern, GLOB_BRACE, NULL, matches) != 0)
        return;
    for (size_t i = 0; i < matches->gl_pathc; i++) {
        const char *text = file_text(gathering->arena, matches->gl_pathv[i], MAX_FILE_BYTES);
        if (text)
            store(gathering, matches->gl_pathv[i], text);
    }
}

static void store_record(struct gathering *gathering)
{
    const struct node *node = gathering->node;
    const struct memlock memlock = prediction_memlock(node);
    struct text text = {.arena = gathering->arena};

    text_addf(&text, "# Gathered by hpccheck %s.\nformat=%d\npage_size=%" PRIu64 "\n",
              PACKAGE_VERSION, NODE_RECORD_FORMAT, node->page_size);
    if (memlock.known)
        text_addf(&text, "memlock_soft=%" PRIu64 "\nmemlock_hard=%" PRIu64 "\n", memlock.soft,
                  memlock.hard);
    if (node->shm.size > 0)
        text_addf(&text, "shm_size=%" PRIu64 "\nshm_used=%" PRIu64 "\n", node->shm.size,
                  node->shm.used);
    store(gathering, NODE_RECORD, text_string(&text));
}

static void store_machine(struct gathering *gathering)
{
    struct arena *arena = gathering->arena;
    struct node *node = gathering->node;

    node_read_adapters(arena, node, false);
    node_read_shm(node);
    node_read_network(arena, node);
    store_record(gathering);
    for (size_t i = 0; i < COUNT_OF(patterns); i++)
        copy_matches(gathering, patterns[i]);
    /* The real file has the PCI address too, and the real link would dangle. */
    for (size_t i = 0; i < node->adapter_count; i++)
        if (node->adapters[i].driver)
            store(gathering,
                  text_format(arena, "sys/class/%s/%s/device/uevent", node->adapters[i].class,
                              node->adapters[i].name),
                  text_format(arena, "DRIVER=%s\n", node->adapters[i].driver));
    if (node->dapl_configured == TRI_YES)
        store(gathering, "etc/dat.conf", "");
}

static int write_archive(const struct invocation *invocation, const char *root, const char *name,
                         int output)
{
    struct arena *arena = invocation->arena;
    const char *scratch = archive_scratch(arena);
    struct gathering gathering = {arena, node_new(arena, root),
                                  scratch ? path_real(arena, scratch) : NULL};

    if (!scratch || chdir(gathering.node->root) != 0)
        return command_fail(invocation, EX_CANTCREAT, "cannot prepare the archive: %s",
                            strerror(errno));
    store_machine(&gathering);
    if (gathering.failed || !archive_pack(arena, gathering.directory, output))
        return command_fail(invocation, EX_IOERR, "cannot write %s", name);
    if (output == STDOUT_FILENO)
        return EX_OK;

    const struct json json = command_json(invocation);
    json_add_string(json, "archive", name);
    json_add_number(json, "files", gathering.files);
    if (invocation->json)
        command_print_json(json);
    else
        printf("Wrote %zu files to %s\n", gathering.files, quote_visible(arena, name));
    return EX_OK;
}

static int run(const struct invocation *invocation)
{
    struct arena *arena = invocation->arena;
    struct settings *settings = settings_defaults(arena);
    const char *name =
        invocation->operands.count > 0 ? invocation->operands.items[0] : invocation->options['o'];
    int status = archive_apply_sysroot(invocation, settings);

    if (status != EX_OK)
        return status;
    if (invocation->operands.count > (invocation->options['o'] ? 0U : 1U))
        return command_fail(invocation, EX_USAGE, "gather writes one file");
    if (text_is(name, "-"))
        return write_archive(invocation, settings->sysroot, "the archive", STDOUT_FILENO);

    const char *path =
        path_from(arena, path_real(arena, "."), name ? name : "hpccheck-machine.tar.gz");
    const int output = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, DEFFILEMODE);
    if (output < 0)
        return command_fail(invocation, EX_CANTCREAT, "cannot create %s: %s", path,
                            strerror(errno));
    status = write_archive(invocation, settings->sysroot, path, output);
    close(output);
    if (status != EX_OK)
        unlink(path);
    return status;
}

static const struct option long_options[] = {
    {"output", required_argument, NULL, 'o'},
    {"sysroot", required_argument, NULL, OPTION_SYSROOT},
    {"json", no_argument, NULL, OPTION_JSON},
    {"help", no_argument, NULL, OPTION_HELP},
    {0},
};

const struct subcommand gather_command = {
    "gather",
    run,
    "[--sysroot=DIR] [--json] [FILE]",
    "record this node's facts in an archive",
    ":ho:",
    long_options,
    "Writes the node facts that hpccheck reads to a new tar archive, for --sysroot or a bug\n"
    "report. It holds no environment and no user data.\n\n"
    "  FILE, -o, --output=FILE   its name (default: hpccheck-machine.tar.gz); - for standard "
    "output\n"
    "  --sysroot=DIR             record this tree in place of the node\n"
    "  --json                    print JSON\n",
};
