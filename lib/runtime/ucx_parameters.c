#include "runtime/ucx_parameters.h"

#include <string.h>

#include "base/env.h"
#include "base/number.h"

struct parameter ucx_parameter(struct arena *arena, const struct program *program, const char *name)
{
    const char *own = text_format(arena, OPENMPI_UCX_PREFIX "%s", name);

    if (program->mpi.family == MPI_OPEN_MPI && env_get(program->parameters, own))
        name = own;
    return (struct parameter){name, env_value(program->parameters, name)};
}

static const char *without_prefix(const char *name)
{
    return text_starts(name, OPENMPI_UCX_PREFIX) ? name + strlen(OPENMPI_UCX_PREFIX) : name;
}

bool ucx_is_only_source(const struct program *program, struct parameter parameter)
{
    const char *name = without_prefix(parameter.name);
    size_t sources = 0;

    for (size_t i = 0; i < program->parameters.count; i++) {
        const char *entry = without_prefix(program->parameters.items[i]);
        sources += text_starts(entry, name) && entry[strlen(name)] == '=';
    }
    return sources == 1 && env_value(program->env, parameter.name);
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

bool ucx_allows_verbs(struct arena *arena, const struct program *program, const struct node *node)
{
    const char *tls = ucx_parameter(arena, program, "UCX_TLS").value;
    const char *devices = ucx_parameter(arena, program, "UCX_NET_DEVICES").value;

    if (!allows(arena, env_value(program->parameters, "UCX_MODULES"), "ib"))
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

    for (size_t i = 0; i < program->parameters.count; i++) {
        const char *entry = without_prefix(program->parameters.items[i]);
        for (size_t j = 0; j < COUNT_OF(endings); j++)
            if (text_starts(entry, "UCX_") && !text_starts(entry, "UCX_MM_") &&
                !text_starts(entry, "UCX_TCP_") && strstr(entry, endings[j]))
                return true;
    }
    return false;
}

const char *ucx_smaller_pool(struct arena *arena, const struct program *program)
{
    const char *tls = ucx_parameter(arena, program, "UCX_TLS").value;

    if (pools_are_resized(program))
        return "the job resizes UCX's buffer pools, so this may be enough";
    if (!allows(arena, tls, RC_VERBS) && !allows(arena, tls, RC_MLX5))
        return "UCX needs less without its RC transports, so this may be enough";
    return NULL;
}
