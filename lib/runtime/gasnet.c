#include "runtime/gasnet.h"

#include <string.h>

#include "runtime/pmi.h"

static bool exports_gasnet(const struct object *library)
{
    /* GASNet-1 and GASNet-EX both have these. */
    return object_exports(library, "gasnetc_exit") || object_exports(library, "gasneti_mynode");
}

static void describe(struct arena *arena, struct closure closure, const struct object *holder,
                     const struct marks *marks, struct gasnet *gasnet)
{
    const bool imports_pmi = pmi_external_client(arena, closure, holder, &gasnet->client);

    /* Section garbage collection can remove a spawner's mark, but not its imports. */
    gasnet->spawners[SPAWNER_MPI] = marks_have(marks, MARK_GASNET_MPI_SPAWNER);
    gasnet->spawners[SPAWNER_PMI] = marks_have(marks, MARK_GASNET_PMI_SPAWNER);
    gasnet->spawners[SPAWNER_SSH] = marks_have(marks, MARK_GASNET_SSH_SPAWNER);
    if (!gasnet->spawners[SPAWNER_MPI] && !gasnet->spawners[SPAWNER_PMI] &&
        !gasnet->spawners[SPAWNER_SSH]) {
        gasnet->spawners[SPAWNER_MPI] = object_import(holder, "MPI_Init_thread");
        gasnet->spawners[SPAWNER_PMI] = imports_pmi;
    }
    /* "PMI2_Job_GetId() failed", even with one task. */
    if (gasnet->client.fits == PMI_BIT(PMI_PMI2))
        gasnet->client.aborts = PMI_EVERY & ~gasnet->client.fits;
}

/* All marks gone: only psm-conduit imports these three together. */
static bool imports_as_psm_conduit(const struct object *object)
{
    return object_import(object, "psm2_ep_open") && object_import(object, "PMI2_Init") &&
           object_import(object, "MPI_Init_thread") && !object_import(object, "MPI_Init");
}

void gasnet_identify(struct arena *arena, struct closure closure, const struct marks *own,
                     struct program *program)
{
    struct gasnet *gasnet = &program->gasnet;

    for (size_t i = 0; i < closure.count; i++) {
        const struct object *object = closure.objects[i];
        struct marks marks = {0};
        if (i == 0)
            marks = *own;
        else if (exports_gasnet(object) || object_import(object, "psm2_ep_open") ||
                 object_import(object, "MPI_Init_thread") || object_import(object, "PMI2_Init"))
            marks_scan(object_section(object, ".data"), &marks);

        gasnet->conduit =
            marks_word(arena, &marks, MARK_GASNET_CONDUIT, strlen("$GASNetConduitName: "));
        if (gasnet->conduit && i > 0)
            gasnet->doubt = text_format(arena, "only its library %s holds GASNet", object->path);
        if (!gasnet->conduit && object != program->mpi_object && imports_as_psm_conduit(object)) {
            gasnet->conduit = "PSM";
            gasnet->doubt = "it has the imports of GASNet's psm conduit, but not its marks";
        }
        if (gasnet->conduit) {
            describe(arena, closure, object, &marks, gasnet);
            return;
        }
    }
}
