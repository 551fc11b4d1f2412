#include <errno.h>
#include <infiniband/verbs.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/library.h"
#include "base/number.h"
#include "base/text.h"
#include "probe.h"

/* A buffer registered twice counts twice against memlock, but once against the step's memory. So
 * this is all the memory that the trial touches, whatever its bound. */
#define BUFFER_BYTES (2 * MIB)

struct verbs {
    __typeof__(ibv_get_device_list) *get_device_list;
    __typeof__(ibv_free_device_list) *free_device_list;
    __typeof__(ibv_open_device) *open_device;
    __typeof__(ibv_close_device) *close_device;
    __typeof__(ibv_query_device) *query_device;
    __typeof__(ibv_query_port) *query_port;
    __typeof__(ibv_port_state_str) *port_state_str;
    __typeof__(ibv_alloc_pd) *alloc_pd;
    __typeof__(ibv_dealloc_pd) *dealloc_pd;
    __typeof__(ibv_reg_mr) *reg_mr;
    __typeof__(ibv_dereg_mr) *dereg_mr;
};

struct trial {
    uint64_t pinned;
    size_t regions;
    /* Why one more page could not be pinned; 0 if the bound was reached. */
    int error;
};

struct region {
    struct ibv_mr *handle;
    struct region *earlier;
};

static bool load(struct verbs *verbs)
{
    void *library = library_open("libibverbs.so.1");

    if (!library) {
        printf("libibverbs cannot be loaded: %s\n", dlerror());
        return false;
    }
#define FIND(name) (verbs->name = LIBRARY_FUNCTION(library, ibv_##name))
    if (FIND(get_device_list) && FIND(free_device_list) && FIND(open_device) &&
        FIND(close_device) && FIND(query_device) && FIND(query_port) && FIND(port_state_str) &&
        FIND(alloc_pd) && FIND(dealloc_pd) && FIND(reg_mr) && FIND(dereg_mr))
        return true;
#undef FIND
    printf("libibverbs cannot be used: %s\n", dlerror());
    return false;
}

/* The kernel's errors, with what they mean here where their own text misleads. */
static const char *cause(struct arena *arena, int error)
{
    static const struct {
        int error;
        const char *meaning;
    } meanings[] = {
        {ENOENT, "its file in /dev/infiniband is missing, or this user may not open it"},
        {EAGAIN, "the cgroup's rdma.max is used up; waiting will not help"},
    };

    for (size_t i = 0; i < COUNT_OF(meanings); i++)
        if (meanings[i].error == error)
            return text_format(arena, "%s (%s)", strerror(error), meanings[i].meaning);
    return strerror(error);
}

/* Returns max_mr, or 0 if it is unknown. */
static size_t show_limits(struct arena *arena, const struct verbs *verbs,
                          struct ibv_context *context)
{
    const char *name = context->device->name;
    struct ibv_device_attr limits;
    struct text ports = {.arena = arena};
    const int error = verbs->query_device(context, &limits);

    if (error) {
        printf("%s: ibv_query_device failed: %s\n", name, cause(arena, error));
        return 0;
    }
    for (unsigned number = 1; number <= limits.phys_port_cnt; number++) {
        /* The exported function fills in an older, shorter form of this structure. */
        struct ibv_port_attr port = {0};
        const bool known = verbs->query_port(context, (uint8_t)number, (void *)&port) == 0;
        text_addf(&ports, ", port %u %s", number,
                  known ? verbs->port_state_str(port.state) : "unknown");
    }
    printf("%s: max_mr_size %s, max_mr %d, max_qp %d%s\n", name,
           size_text(arena, limits.max_mr_size), limits.max_mr, limits.max_qp, text_string(&ports));
    return limits.max_mr > 0 ? (size_t)limits.max_mr : 0;
}

/* Registers the buffer again and again. After a failure the pieces halve, down to one page. */
static struct trial pin(struct arena *arena, const struct verbs *verbs, struct ibv_pd *domain,
                        void *buffer, uint64_t bound)
{
    const uint64_t page = (uint64_t)sysconf(_SC_PAGESIZE);
    uint64_t piece = BUFFER_BYTES / page;
    uint64_t left = bound / page;
    struct region *newest = NULL;
    struct trial trial = {0};

    while (left > 0 && piece > 0) {
        struct region *region = arena_alloc(arena, sizeof *region);
        piece = number_min(piece, left);
        region->handle = verbs->reg_mr(domain, buffer, piece * page, IBV_ACCESS_LOCAL_WRITE);
        if (!region->handle) {
            trial.error = errno;
            piece /= 2;
            continue;
        }
        region->earlier = newest;
        newest = region;
        left -= piece;
        trial = (struct trial){.pinned = trial.pinned + piece * page, .regions = trial.regions + 1};
    }
    /* The limit is the process's, so the next adapter needs it all back. */
    for (; newest; newest = newest->earlier)
        verbs->dereg_mr(newest->handle);
    return trial;
}

static void show_trial(struct arena *arena, const char *name, struct trial trial, size_t max_mr)
{
    const char *size = size_text(arena, trial.pinned);
    /* That limits this way of measuring, not what a program with larger regions could pin. */
    const bool out_of_regions = max_mr > 0 && trial.regions >= max_mr;

    if (trial.error == 0 || out_of_regions)
        printf("%s: pinned at least %" PRIu64 " bytes (%s)\n", name, trial.pinned, size);
    else
        printf("%s: pinned %" PRIu64 " bytes (%s), then ibv_reg_mr failed: %s\n", name,
               trial.pinned, size, cause(arena, trial.error));
}

/* Returns whether the trial ran. */
static bool try_adapter(struct arena *arena, const struct verbs *verbs, struct ibv_device *device,
                        void *buffer, uint64_t bound)
{
    struct ibv_context *context = verbs->open_device(device);

    if (!context) {
        printf("%s: ibv_open_device failed: %s\n", device->name, cause(arena, errno));
        return false;
    }

    const size_t max_mr = show_limits(arena, verbs, context);
    struct ibv_pd *domain = verbs->alloc_pd(context);
    const bool usable = domain != NULL;
    if (usable) {
        show_trial(arena, device->name, pin(arena, verbs, domain, buffer, bound), max_mr);
        verbs->dealloc_pd(domain);
    } else {
        printf("%s: ibv_alloc_pd failed: %s\n", device->name, cause(arena, errno));
    }
    verbs->close_device(context);
    return usable;
}

static void try_adapters(struct arena *arena, const struct verbs *verbs,
                         struct ibv_device **devices, uint64_t bound)
{
    void *buffer =
        mmap(NULL, BUFFER_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    bool tried = false;

    if (buffer == MAP_FAILED)
        arena_exhausted(arena);
    for (; *devices; devices++)
        tried |= try_adapter(arena, verbs, *devices, buffer, bound);
    if (tried && geteuid() == 0)
        puts("root is exempt from memlock, so this proves nothing about a user's job");
    munmap(buffer, BUFFER_BYTES);
}

void probe_verbs(struct arena *arena, uint64_t bound)
{
    struct verbs verbs;

    if (!load(&verbs))
        return;

    struct ibv_device **devices = verbs.get_device_list(NULL);
    if (!devices) {
        /* ENOSYS: the kernel has no ib_uverbs. */
        printf("libibverbs finds no adapter: %s\n",
               errno == ENOSYS ? "the kernel offers no verbs devices" : strerror(errno));
        return;
    }
    if (devices[0])
        try_adapters(arena, &verbs, devices, bound);
    else
        puts("libibverbs finds no adapter");
    verbs.free_device_list(devices);
}
