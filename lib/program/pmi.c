#include "program/pmi.h"

#include "base/file.h"
#include "elf/marks.h"
#include "program/files.h"
#include "program/mpi.h"
#include "program/program.h"

static const char *const entry_points[] = {"PMI_Init", "PMI2_Init", "PMIx_Init"};

static const struct {
    unsigned fits;
    const char *protocol;
} kinds[LIBRARY_KINDS] = {
    /* It talks to srun itself, whatever the step's type. */
    [LIBRARY_SLURM_PMI1] = {PMI_EVERY, "Slurm's PMI-1"},
    [LIBRARY_PMI2] = {PMI_BIT(PMI_PMI2), "PMI-2"},
    [LIBRARY_PMIX] = {PMI_BIT(PMI_PMIX), "PMIx"},
};

/* MPICH's own libpmi offers all three interfaces, over a socket. */
static bool is_mpich_client(const struct object *library)
{
    return object_exports(library, "PMI_Init") && object_exports(library, "PMI2_Init") &&
           mark_find_in(object_section(library, ".rodata"), "PMI_FD").bytes;
}

enum pmi_library pmi_library_kind(const struct object *library)
{
    /* Cray's and Flux's share the names of Slurm's. */
    if (object_exports(library, "PMI_CRAY_Get_app_size") ||
        object_exports(library, "flux_pmi_library") || is_mpich_client(library))
        return LIBRARY_UNKNOWN;
    /* PMIx's own libpmi and libpmi2 hold or link the rest of it. */
    if (object_exports(library, "PMIx_Init") || object_import(library, "PMIx_Init"))
        return LIBRARY_PMIX;
    if (object_import(library, "slurm_pmi_send_kvs_comm_set"))
        return LIBRARY_SLURM_PMI1;
    return object_exports(library, "PMI2_Init") ? LIBRARY_PMI2 : LIBRARY_UNKNOWN;
}

bool pmi_external_client(struct arena *arena, struct closure closure, const struct object *user,
                         struct pmi_client *client)
{
    struct strings ways = {0};
    unsigned fits = 0;
    bool unknown = false;

    for (size_t i = 0; i < COUNT_OF(entry_points); i++) {
        /* MPICH 3.2 exports its built-in client, so an earlier library replaces it. */
        if (!object_import(user, entry_points[i]) && !object_exports(user, entry_points[i]))
            continue;
        const struct object *library = closure_exporter(closure, entry_points[i]);
        if (library == user)
            continue;
        const enum pmi_library kind = library ? pmi_library_kind(library) : LIBRARY_UNKNOWN;
        if (kind == LIBRARY_UNKNOWN) {
            unknown = true;
            continue;
        }
        fits |= kinds[kind].fits;
        strings_add(arena, &ways,
                    text_format(arena, "%s (%s)", kinds[kind].protocol, library->path));
    }
    if (!unknown && ways.count == 0)
        return false;
    *client = (struct pmi_client){0};
    if (!unknown) {
        client->fits = fits;
        client->description =
            text_format(arena, "speaks only %s", strings_join(arena, ways, " or "));
    }
    return true;
}

bool pmi_is_library(const struct object *object)
{
    for (size_t i = 0; i < COUNT_OF(entry_points); i++)
        if (object_exports(object, entry_points[i]))
            return true;
    return false;
}

const struct object *pmi_preloaded(struct closure closure)
{
    for (size_t i = 0; i < closure.count; i++)
        if (closure.objects[i]->preloaded && pmi_is_library(closure.objects[i]))
            return closure.objects[i];
    return NULL;
}

static const char *find_pmi_library(struct arena *arena, const struct program *program,
                                    enum pmi_library kind, struct strings directories)
{
    /* Versioned names first: the others need a development package. */
    static const char *const names[LIBRARY_KINDS][2] = {
        [LIBRARY_SLURM_PMI1] = {"libpmi.so.0", "libpmi.so"},
        [LIBRARY_PMI2] = {"libpmi2.so.0", "libpmi2.so"},
        [LIBRARY_PMIX] = {"libpmix.so.2", "libpmix.so"},
    };

    /* NULL leaves the search to the loader. libpmi speaks its own release's protocol to srun, so
     * only Slurm's own copy will do. That is the best libpmi2 too, while PMIx is no part of Slurm.
     */
    struct strings places = {0};

    if (kind == LIBRARY_PMIX)
        strings_add(arena, &places, NULL);
    for (size_t i = 0; i < directories.count; i++)
        strings_add(arena, &places, directories.items[i]);
    if (kind == LIBRARY_PMI2)
        strings_add(arena, &places, NULL);
    for (size_t place = 0; place < places.count; place++) {
        for (size_t i = 0; i < COUNT_OF(names[kind]); i++) {
            const struct object *library =
                loader_peek(program->files->loader, program->files->mpi,
                            path_from(arena, places.items[place], names[kind][i]));
            if (library && pmi_library_kind(library) == kind)
                return library->path;
        }
    }
    return NULL;
}

void pmi_find_libraries(struct arena *arena, struct program *program,
                        struct strings slurm_libraries)
{
    struct pmi_loader *loader = &program->mpi->pmi_loader;

    for (enum pmi_library kind = LIBRARY_SLURM_PMI1; kind < LIBRARY_KINDS; kind++)
        loader->on_node[kind] = find_pmi_library(arena, program, kind, slurm_libraries);
    loader->finds_plain_libpmix =
        loader_peek(program->files->loader, program->files->mpi, "libpmix.so");
    loader->searched = true;
}
