#include "runtime/ucx.h"

#include <string.h>

#include "base/assignments.h"
#include "base/env.h"
#include "base/file.h"
#include "base/number.h"
#include "node/node.h"
#include "program/files.h"
#include "program/libraries.h"
#include "program/mpi.h"
#include "program/parameters.h"
#include "program/program.h"
#include "program/runtime.h"
#include "program/transport.h"

/* A semicolon starts a comment at the start of a line, or after white space. */
static const char *without_ini_comment(struct arena *arena, const char *line)
{
    for (const char *at = strchr(line, ';'); at; at = strchr(at + 1, ';'))
        if (at == line || at[-1] == ' ' || at[-1] == '\t')
            return text_slice(arena, line, (size_t)(at - line));
    return line;
}

/* An INI file. A line such as "CPU model=Grace" confines the rest of its section to such nodes. */
static void add_ucx_file(struct arena *arena, struct program *program, const char *directory)
{
    const struct strings lines = assignment_lines(
        arena, parameters_read_file(arena, program->parameters, directory, "ucx.conf"));
    struct strings settings = {0};
    bool confined = false;

    for (size_t i = 0; i < lines.count; i++) {
        const char *line = without_ini_comment(arena, lines.items[i]);
        const char *setting = assignment_parse(arena, "", line, "=:");
        if (line[0] == '[') {
            confined = false;
        } else if (setting && !strstr(setting, "UCX_")) {
            confined = true;
        } else if (setting) {
            strings_add(arena, &settings, setting);
            program->parameters->unsure |=
                confined && (strstr(setting, "UCX_TLS=") || strstr(setting, "UCX_NET_DEVICES="));
        }
    }
    parameters_add_last_first(arena, program->parameters, settings);
}

void ucx_read_files(struct arena *arena, struct program *program, const char *prefix)
{
    const char *etc = path_from(arena, prefix, "etc");
    const char *const directories[] = {
        ".",
        program_variable(program, "UCX_CONFIG_DIR"),
        program_variable(program, "HOME"),
        etc,
        path_from(arena, etc, "ucx"),
        "/etc/ucx",
    };

    for (size_t i = 0; i < COUNT_OF(directories); i++)
        add_ucx_file(arena, program, directories[i]);
}

/* Older releases have no ucx.conf, and so never touch the home directory. In doubt it is read:
 * it may hold the setting that makes a refusal false. */
static bool reads_files(struct program *program, const struct object *library)
{
    const struct object *services = loader_peek(program->files->loader, library, "libucs.so.0");

    return !services || object_exports(services, "ucs_config_parse_config_files");
}

/* What the MPI has UCX put before its variables' names, as in MPI_UCX_TLS; or NULL. */
static const char *mpi_prefix(const struct program *program)
{
    return program->mpi->runtime ? program->mpi->runtime->ucx_prefix : NULL;
}

/* NULL if the MPI would not load UCX. */
static const struct object *find_library(struct arena *arena, struct program *program)
{
    const struct runtime *mpi = program->mpi->runtime;
    const struct object *linked = closure_exporter(program->files->closure, "ucp_init_version");

    if (linked)
        return linked;

    const struct object *caller =
        mpi->find_ucx_caller ? mpi->find_ucx_caller(arena, program) : program->files->mpi;
    return caller ? loader_peek(program->files->loader, caller, "libucp.so.0") : NULL;
}

static void describe(struct arena *arena, struct program *program)
{
    const struct mpi *mpi = program->mpi;

    if (!mpi->initialised || !(mpi->links_ucx || mpi->may_load_ucx))
        return;
    parameters_add_variables(arena, program->parameters, program_env(program), "UCX_");
    if (mpi_prefix(program))
        parameters_add_variables(arena, program->parameters, program_env(program),
                                 text_format(arena, "%sUCX_", mpi_prefix(program)));

    const struct object *library = find_library(arena, program);
    if (!library)
        return;

    const char *beside = path_directory(arena, library->path);
    /* Its transports are modules, in a directory of their own. */
    if (file_is_directory(path_in_root(arena, path_from(arena, beside, "ucx"))))
        program->libraries->ucx_has_verbs = tri_from(
            file_exists(path_in_root(arena, path_from(arena, beside, "ucx/libuct_ib.so.0"))));
    if (reads_files(program, library))
        ucx_read_files(arena, program, path_directory(arena, beside));
}

struct parameter ucx_parameter(struct arena *arena, const struct program *program, const char *name)
{
    const char *own =
        mpi_prefix(program) ? text_format(arena, "%s%s", mpi_prefix(program), name) : NULL;

    if (own && env_get(program->parameters->entries, own))
        name = own;
    return (struct parameter){name, env_value(program->parameters->entries, name)};
}

static const char *without_prefix(const struct program *program, const char *name)
{
    const char *prefix = mpi_prefix(program);

    return prefix && text_starts(name, prefix) ? name + strlen(prefix) : name;
}

bool ucx_is_only_source(const struct program *program, struct parameter parameter)
{
    const char *name = without_prefix(program, parameter.name);
    size_t sources = 0;

    for (size_t i = 0; i < program->parameters->entries.count; i++) {
        const char *entry = without_prefix(program, program->parameters->entries.items[i]);
        sources += text_starts(entry, name) && entry[strlen(name)] == '=';
    }
    return sources == 1 && program_variable(program, parameter.name);
}

/* From 1.22 on, a name may hold one range of numbers, as in "mlx5_[0-3]:1". */
static bool range_includes(const char *pattern, const char *device)
{
    const size_t prefix = strcspn(pattern, "[");
    uint64_t first = 0;
    uint64_t last = 0;

    if (pattern[prefix] != '[' || strncmp(pattern, device, prefix) != 0)
        return false;
    pattern += prefix + 1;
    device += prefix;
    if (!number_take(&pattern, &first) || *pattern++ != '-' || !number_take(&pattern, &last) ||
        *pattern++ != ']' || !text_ends(device, pattern))
        return false;

    const size_t digits = strlen(device) - strlen(pattern);
    uint64_t number = 0;
    if (digits == 0 || strspn(device, "0123456789") < digits || (digits > 1 && *device == '0'))
        return false;
    for (size_t i = 0; i < digits; i++)
        number = number_plus(number_times(number, 10), (uint64_t)(device[i] - '0'));
    return number >= first && number <= last;
}

/* Recent releases take an adapter's name for all of its ports. */
static bool names_device(struct arena *arena, const char *name, const char *device)
{
    const char *adapter = text_slice(arena, device, strcspn(device, ":"));

    return text_is(name, "all") || text_is(name, device) || text_is(name, adapter) ||
           range_includes(name, device) || range_includes(name, adapter);
}

bool ucx_lists_any(struct arena *arena, const char *list, struct strings devices)
{
    const bool negated = text_starts(list, "^");
    const struct strings names = strings_split(arena, list + negated, ",");

    for (size_t i = 0; i < devices.count; i++) {
        bool listed = false;
        for (size_t j = 0; j < names.count; j++)
            listed |= names_device(arena, names.items[j], devices.items[i]);
        if (listed != negated)
            return true;
    }
    return false;
}

static bool lists_port_of(struct arena *arena, const char *list, const struct adapter *adapter)
{
    struct strings ports = {0};

    for (size_t i = 0; i < adapter->port_count; i++)
        if (adapter->ports[i].active)
            strings_add(arena, &ports,
                        text_format(arena, "%s:%s", adapter->name, adapter->ports[i].number));
    return ucx_lists_any(arena, list, ports);
}

bool ucx_lists_port(struct arena *arena, const char *list, const struct node *node)
{
    for (size_t i = 0; i < node->adapter_count; i++)
        if (lists_port_of(arena, list, &node->adapters[i]))
            return true;
    return false;
}

bool ucx_lists_only_ports(struct arena *arena, const char *list)
{
    const struct strings items = strings_split(arena, list, ",");

    for (size_t i = 0; i < items.count; i++)
        if (!strchr(items.items[i], ':') || items.items[i][0] == '^')
            return false;
    return items.count > 0;
}

#define RC_VERBS "rc_verbs rc_v rc ib"
#define RC_MLX5 "rc_mlx5 rc_x rc ib"

/* Each verbs transport, with the aliases that include it. */
static const struct {
    const char *names;
    bool needs_mlx5;
    /* It cannot connect without the help of another one. */
    bool needs_ud;
} verbs_transports[] = {
    {RC_VERBS},
    {"ud_verbs ud_v ud ib"},
    {RC_MLX5, .needs_mlx5 = true},
    {"ud_mlx5 ud_x ud ib", .needs_mlx5 = true},
    {"dc_mlx5 dc_x dc ib", .needs_mlx5 = true, .needs_ud = true},
};

static const char local_transports[] = "self sm shm mm posix sysv cma knem xpmem cuda cuda_copy "
                                       "cuda_ipc gdr_copy rocm rocm_copy rocm_ipc";

/* A backslash before a name keeps it from being read as an alias. */
static struct strings names_in(struct arena *arena, const char *list)
{
    return strings_split(arena, list, "^,\\");
}

static bool has_one_of(struct strings names, const char *words)
{
    for (size_t i = 0; i < names.count; i++)
        if (text_among(names.items[i], words))
            return true;
    return false;
}

static bool is_verbs_transport(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(verbs_transports); i++)
        if (text_among(name, verbs_transports[i].names))
            return true;
    return false;
}

bool ucx_allows_only_verbs(struct arena *arena, const char *tls)
{
    const struct strings names = names_in(arena, tls);
    bool verbs = false;

    if (text_starts(tls, "^"))
        return has_one_of(names, "tcp");
    for (size_t i = 0; i < names.count; i++) {
        if (is_verbs_transport(names.items[i]))
            verbs = true;
        else if (!text_among(names.items[i], local_transports))
            return false;
    }
    return verbs;
}

static bool allows(struct arena *arena, const char *list, const char *words)
{
    const struct strings names = names_in(arena, list);

    return names.count == 0 || text_is(list, "all") ||
           has_one_of(names, words) != text_starts(list, "^");
}

static bool has_transport_for(struct arena *arena, const char *tls, const struct adapter *adapter)
{
    for (size_t i = 0; i < COUNT_OF(verbs_transports); i++)
        if (allows(arena, tls, verbs_transports[i].names) &&
            (!verbs_transports[i].needs_mlx5 || adapter->kind == ADAPTER_MLX5) &&
            (!verbs_transports[i].needs_ud || !text_starts(tls, "^")))
            return true;
    return false;
}

/* Whether the settings leave a verbs transport, and an active port that it runs on. */
static bool ucx_allows_verbs(struct arena *arena, const struct program *program,
                             const struct node *node)
{
    const char *tls = ucx_parameter(arena, program, "UCX_TLS").value;
    const char *devices = ucx_parameter(arena, program, "UCX_NET_DEVICES").value;

    if (!allows(arena, env_value(program->parameters->entries, "UCX_MODULES"), "ib"))
        return false;
    for (size_t i = 0; i < node->adapter_count; i++)
        if (has_transport_for(arena, tls, &node->adapters[i]) &&
            lists_port_of(arena, devices ? devices : "all", &node->adapters[i]))
            return true;
    return false;
}

/* Each has a spelling for every transport, such as UCX_RC_VERBS_RX_QUEUE_LEN. */
static bool pools_are_resized(const struct program *program)
{
    static const char *const endings[] = {
        "_QUEUE_LEN=", "_BUFS_GROW=", "_MAX_BUFS=", "_SEG_SIZE=", "_MAX_CHUNK_SIZE="};

    for (size_t i = 0; i < program->parameters->entries.count; i++) {
        const char *entry = without_prefix(program, program->parameters->entries.items[i]);
        for (size_t j = 0; j < COUNT_OF(endings); j++)
            if (text_starts(entry, "UCX_") && !text_starts(entry, "UCX_MM_") &&
                !text_starts(entry, "UCX_TCP_") && strstr(entry, endings[j]))
                return true;
    }
    return false;
}

/* Why UCX may do without the pool that RC registers by default; NULL if nothing suggests it. */
static const char *ucx_smaller_pool(struct arena *arena, const struct program *program)
{
    const char *tls = ucx_parameter(arena, program, "UCX_TLS").value;

    if (pools_are_resized(program))
        return "the job resizes UCX's buffer pools, so this may be enough";
    if (!allows(arena, tls, RC_VERBS) && !allows(arena, tls, RC_MLX5))
        return "UCX needs less without its RC transports, so this may be enough";
    return NULL;
}

void ucx_use(struct transport_choice *choice, enum reliance use, bool falls_back_to_tcp)
{
    struct arena *arena = choice->arena;
    const struct program *program = choice->program;
    const struct parameter tls = ucx_parameter(arena, program, "UCX_TLS");
    const struct parameter devices = ucx_parameter(arena, program, "UCX_NET_DEVICES");
    const bool by_tls = ucx_allows_only_verbs(arena, tls.value);
    struct verbs_use verbs = {reliance_min(use, USE_DEFAULT), "UCX", by_tls ? tls : devices,
                              falls_back_to_tcp, ucx_smaller_pool(arena, program)};

    choice->transport.ucx = use;
    choice->transport.on_demand_paging |=
        list_names(arena, ucx_parameter(arena, program, "UCX_IB_REG_METHODS").value, "odp") ||
        ucx_parameter(arena, program, "UCX_REG_NONBLOCK_MEM_TYPES").value;
    if (program->libraries->ucx_has_verbs == TRI_NO ||
        !ucx_allows_verbs(arena, program, choice->node))
        return;
    if (program->libraries->ucx_has_verbs == TRI_UNKNOWN || program->parameters->unsure)
        verbs.use = reliance_min(use, USE_MAYBE);
    else if (use >= USE_DEFAULT && (by_tls || ucx_lists_only_ports(arena, devices.value)))
        verbs.use = USE_FORCED;
    transport_use_verbs(choice, verbs);
}

static const struct failure_text failures[] = {
    {TEXT_NOTICE,
     "memlock-hard",
     {"Please set max locked memory"},
     "the memlock limit is too low for UCX to use the adapter",
     RAISE_MEMLOCK,
     "UCX's source"},
    {TEXT_CAUSE,
     "fabric-absent",
     {"no usable transports/devices"},
     "UCX_TLS or UCX_NET_DEVICES names only what this node lacks",
     "unset UCX_TLS UCX_NET_DEVICES"},
    {TEXT_CAUSE,
     "fabric-open",
     {"mm ep failed to connect to remote FIFO"},
     "the ranks may not open each other's memory through /proc, as in separate containers",
     "export UCX_POSIX_USE_PROC_LINK=n",
     "UCX's source"},
    {TEXT_CAUSE,
     "fabric-absent",
     {"no active messages transport to"},
     "UCX has no transport that two of the ranks share",
     "unset UCX_TLS UCX_NET_DEVICES, and keep the job to one kind of node",
     "UCX's source"},
    {TEXT_NOTICE,
     "fabric-open",
     {"uct_iface_open("},
     "UCX tried a device that does not work for it",
     "export UCX_NET_DEVICES with one that does, or UCX_TLS=self,sm,tcp",
     "UCX's source",
     .with = "failed"},
    {0},
};

const struct runtime ucx_runtime = {
    .name = "UCX",
    .failures = failures,
    .variable_prefixes = "UCX_",
    .describe = describe,
};
