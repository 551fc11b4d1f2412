#include "process/connections.h"

#include <arpa/inet.h>
#include <errno.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <string.h>

#include "base/bounds.h"
#include "base/file.h"
#include "process/process.h"

enum {
    HEXADECIMAL = 16,
    WORD_DIGITS = 8,
    /* Linux lists a closed connection for this long, and shows the time that is left in ticks. */
    TIME_WAIT_MS = 60000,
    TICK_MS = 10,
};

/* Of /proc/net/tcp. */
enum column {
    /* Each is ADDRESS:PORT. */
    COLUMN_LOCAL = 1,
    COLUMN_REMOTE = 2,
    COLUMN_STATE = 3,
    /* KIND:TICKS */
    COLUMN_TIMER = 5,
    COLUMN_INODE = 9,
};

static uint32_t leading_number(const char *field)
{
    return (uint32_t)strtoul(field, NULL, HEXADECIMAL);
}

static bool is_among(uint32_t address, struct strings addresses)
{
    for (size_t i = 0; i < addresses.count; i++)
        if (inet_addr(addresses.items[i]) == address)
            return true;
    return false;
}

static int64_t closed_for_ms(const char *timer)
{
    const char *colon = strchr(timer, ':');

    return TIME_WAIT_MS - (colon ? (int64_t)leading_number(colon + 1) * TICK_MS : 0);
}

struct connections connections_parse(struct arena *arena, const char *table,
                                     struct strings descriptors, struct connection_query query)
{
    const struct strings lines = strings_split(arena, table, "\n");
    struct connections found = {0};

    for (size_t i = 0; i < lines.count; i++) {
        const struct strings row = strings_split(arena, lines.items[i], " ");
        if (row.count <= COLUMN_INODE)
            continue;
        const uint32_t state = leading_number(row.items[COLUMN_STATE]);
        const uint32_t local = leading_number(row.items[COLUMN_LOCAL]);
        const bool stays_on_node = local == leading_number(row.items[COLUMN_REMOTE]);
        const bool is_own =
            strings_has(descriptors, text_format(arena, "socket:[%s]", row.items[COLUMN_INODE]));
        /* A closed connection has no owner. */
        const bool came_back = state == TCP_TIME_WAIT && stays_on_node && !query.has_local_peers &&
                               closed_for_ms(row.items[COLUMN_TIMER]) <= query.age_ms;
        const bool is_unanswered = is_own && state == TCP_SYN_SENT && !stays_on_node;

        found.leave_node |= is_own && state == TCP_ESTABLISHED && !stays_on_node;
        found.went_astray |= (came_back || is_unanswered) && is_among(local, query.isolated);
    }
    return found;
}

static bool read_sockets(struct arena *arena, pid_t pid, struct strings *descriptors)
{
    const char *directory = process_path(arena, pid, "fd");
    struct strings names;

    if (!file_list(arena, directory, &names) || names.count > MAX_OPEN_FILES)
        return false;
    for (size_t i = 0; i < names.count; i++) {
        const char *target = file_link(arena, path_from(arena, directory, names.items[i]));
        if (text_starts(target, "socket:"))
            strings_add(arena, descriptors, target);
    }
    return true;
}

struct connections connections_read(struct arena *arena, pid_t pid, struct connection_query query)
{
    const char *table = file_text(arena, process_path(arena, pid, "net/tcp"), MAX_TCP_TABLE_BYTES);
    struct strings descriptors = {0};

    if (!table || !read_sockets(arena, pid, &descriptors))
        return (struct connections){.leave_node = true};
    return connections_parse(arena, table, descriptors, query);
}

static bool has_port(const char *field, uint16_t port)
{
    const char *colon = strchr(field, ':');

    return colon && leading_number(colon + 1) == port;
}

/* The table prints an address as one or four words, each in the machine's own byte order. */
static const char *address_text(struct arena *arena, const char *field)
{
    const size_t count = strcspn(field, ":") / WORD_DIGITS;
    char *text = arena_alloc(arena, INET6_ADDRSTRLEN);
    uint32_t words[4] = {0};

    for (size_t i = 0; i < count && i < COUNT_OF(words); i++)
        words[i] = leading_number(text_slice(arena, field + i * WORD_DIGITS, WORD_DIGITS));
    inet_ntop(count == 1 ? AF_INET : AF_INET6, words, text, INET6_ADDRSTRLEN);
    return text_starts(text, "::ffff:") ? text + strlen("::ffff:") : text;
}

static void add_client(struct arena *arena, struct port_use *use, struct strings row)
{
    const char *peer = address_text(arena, row.items[COLUMN_REMOTE]);

    use->clients++;
    if (!text_is(peer, address_text(arena, row.items[COLUMN_LOCAL])) &&
        !text_starts(peer, "127.") && !strings_has(use->peers, peer))
        strings_add(arena, &use->peers, peer);
}

struct port_use port_use_parse(struct arena *arena, const char *table, struct strings descriptors,
                               uint16_t port)
{
    const struct strings lines = strings_split(arena, table, "\n");
    struct port_use use = {.is_known = true};

    for (size_t i = 0; i < lines.count; i++) {
        const struct strings row = strings_split(arena, lines.items[i], " ");
        if (row.count <= COLUMN_INODE)
            continue;
        const uint32_t state = leading_number(row.items[COLUMN_STATE]);
        const bool serves = has_port(row.items[COLUMN_LOCAL], port);

        use.is_listening |= serves && state == TCP_LISTEN;
        if (serves && state == TCP_ESTABLISHED)
            add_client(arena, &use, row);
        use.is_client |=
            state == TCP_ESTABLISHED && has_port(row.items[COLUMN_REMOTE], port) &&
            strings_has(descriptors, text_format(arena, "socket:[%s]", row.items[COLUMN_INODE]));
    }
    return use;
}

struct port_use port_use_read(struct arena *arena, pid_t pid, uint16_t port)
{
    const char *four = file_text(arena, process_path(arena, pid, "net/tcp"), MAX_TCP_TABLE_BYTES);
    const char *six = file_text(arena, process_path(arena, pid, "net/tcp6"), MAX_TCP_TABLE_BYTES);
    struct strings descriptors = {0};

    /* A kernel without IPv6 has no such table. */
    if (!four || (!six && errno != ENOENT) || port == 0 || !read_sockets(arena, pid, &descriptors))
        return (struct port_use){0};
    return port_use_parse(arena, text_format(arena, "%s%s", four, six ? six : ""), descriptors,
                          port);
}
