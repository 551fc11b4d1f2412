#include <inttypes.h>
#include <stdio.h>

#include "probe.h"

#ifdef HAVE_PSM2_H

#include <glob.h>
#include <limits.h>
#include <link.h>
#include <psm2.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/library.h"

struct psm2 {
    void *library;
    __typeof__(psm2_init) *init;
    __typeof__(psm2_finalize) *finalize;
    __typeof__(psm2_error_register_handler) *error_register_handler;
    __typeof__(psm2_error_get_string) *error_get_string;
    __typeof__(psm2_uuid_generate) *uuid_generate;
    __typeof__(psm2_ep_open_opts_get_defaults) *ep_open_opts_get_defaults;
    __typeof__(psm2_ep_open) *ep_open;
    __typeof__(psm2_ep_close) *ep_close;
    /* NULL in libraries from before multi-endpoint. */
    __typeof__(psm2_get_capability_mask) *get_capability_mask;
};

static bool load(struct psm2 *psm2)
{
    void *library = library_open("libpsm2.so.2");

    if (!library) {
        printf("libpsm2 cannot be loaded: %s\n", dlerror());
        return false;
    }
    psm2->library = library;
#define FIND(name) (psm2->name = LIBRARY_FUNCTION(library, psm2_##name))
    FIND(get_capability_mask);
    if (FIND(init) && FIND(finalize) && FIND(error_register_handler) && FIND(error_get_string) &&
        FIND(uuid_generate) && FIND(ep_open_opts_get_defaults) && FIND(ep_open) && FIND(ep_close))
        return true;
#undef FIND
    printf("libpsm2 cannot be used: %s\n", dlerror());
    return false;
}

/* Such as "libpsm2.so.2.2". Only psm2_init() tells the version otherwise, and it needs a device. */
static const char *file_name(struct arena *arena, void *library)
{
    char *path = arena_alloc(arena, PATH_MAX);
    struct link_map *map = NULL;

    if (dlinfo(library, RTLD_DI_LINKMAP, (void *)&map) != 0 || !realpath(map->l_name, path))
        return "libpsm2";
    return path_base(path);
}

static bool device_is_missing(void)
{
    const char *devices = getenv("PSM2_DEVICES");
    glob_t found;

    if (devices && *devices && !strcasestr(devices, "hfi") && !strcasestr(devices, "ips"))
        return false;

    const bool missing = glob("/dev/hfi1*", GLOB_NOSORT, NULL, &found) == GLOB_NOMATCH;
    globfree(&found);
    return missing;
}

static void open_endpoints(struct arena *arena, const struct psm2 *psm2, uint64_t wanted)
{
    struct psm2_ep_open_opts options;
    psm2_error_t error = psm2->ep_open_opts_get_defaults(&options);
    psm2_ep_t *endpoints = NULL;
    uint64_t opened = 0;

    options.affinity = PSM2_EP_OPEN_AFFINITY_SKIP;
    while (error == PSM2_OK && opened < wanted) {
        psm2_uuid_t key;
        psm2_epid_t address = 0;
        endpoints = arena_grow(arena, endpoints, opened, sizeof(psm2_ep_t));
        psm2->uuid_generate(key);
        error = psm2->ep_open(key, &options, &endpoints[opened], &address);
        opened += error == PSM2_OK;
    }
    printf("opened %" PRIu64 " of %" PRIu64 " endpoints%s%s\n", opened, wanted,
           error == PSM2_OK ? "" : ": ", error == PSM2_OK ? "" : psm2->error_get_string(error));
    /* psm2_finalize() alone leaves a file in /dev/shm. */
    while (opened > 0)
        psm2->ep_close(endpoints[--opened], PSM2_EP_CLOSE_GRACEFUL, 0);
}

void probe_psm2(struct arena *arena, uint64_t endpoints)
{
    struct psm2 psm2;
    int major = PSM2_VERNO_MAJOR;
    int minor = PSM2_VERNO_MINOR;

    if (!load(&psm2))
        return;
    printf("%s, %s multi-endpoint\n", file_name(arena, psm2.library),
           psm2.get_capability_mask && psm2.get_capability_mask(PSM2_MULTI_EP_CAP)
               ? "which supports"
               : "too old for");
    /* Some versions of libpsm2 would wait for one to appear. */
    if (device_is_missing()) {
        puts("there is no /dev/hfi1 device, so no endpoint was tried");
        return;
    }
    /* The default handler aborts the process. */
    psm2.error_register_handler(NULL, PSM2_ERRHANDLER_NO_HANDLER); // NOLINT(*-no-int-to-ptr)

    const psm2_error_t error = psm2.init(&major, &minor);
    if (error != PSM2_OK) {
        printf("opened 0 of %" PRIu64 " endpoints: psm2_init failed: %s\n", endpoints,
               psm2.error_get_string(error));
        return;
    }
    open_endpoints(arena, &psm2, endpoints);
    psm2.finalize();
}

#else

void probe_psm2(struct arena *arena, uint64_t endpoints)
{
    (void)arena;
    (void)endpoints;
    puts("hpccheck was built without PSM2");
}

#endif
