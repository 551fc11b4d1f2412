#include "runtime/gasnet.h"

#include <string.h>
#include <strings.h>

#include "runtime/initialiser.h"
#include "runtime/pmi.h"

/* All that the MPI spawner calls from 1.26 to 2025.8, apart from its initialiser. */
#define SPAWNER_ROUTINES                                                                           \
    "MPI_Abort MPI_Allgather MPI_Alltoall MPI_Barrier MPI_Bcast MPI_Comm_create MPI_Comm_free "    \
    "MPI_Comm_group MPI_Comm_rank MPI_Comm_size MPI_Finalize MPI_Finalized MPI_Group_free "        \
    "MPI_Initialized MPI_Isend MPI_Query_thread MPI_Recv MPI_Waitall"

static bool exports_gasnet(const struct object *library)
{
    /* GASNet-1 and GASNet-EX both have these. */
    return object_exports(library, "gasnetc_exit") || object_exports(library, "gasneti_mynode");
}

static bool imports_more_mpi_than_spawner(const struct object *holder)
{
    /* The spawner calls MPI_Init_thread from 1.30, and MPI_Init before. */
    const char *initialiser =
        object_import(holder, "MPI_Init_thread") ? "MPI_Init_thread" : "MPI_Init";

    for (size_t i = 0; i < holder->import_count; i++) {
        const char *name = holder->imports[i].name;
        if (strncasecmp(name, "mpi_", strlen("mpi_")) == 0 && !text_is(name, initialiser) &&
            !text_among(name, SPAWNER_ROUTINES))
            return true;
    }
    return false;
}

static enum tri shares_mpi(const struct object *executable, const struct object *holder)
{
    if (imports_more_mpi_than_spawner(holder) ||
        (holder != executable && initialiser_import(executable)))
        return TRI_YES;
    /* An MPI that is linked statically leaves no imports to tell by. */
    return initialiser_import(holder) ? TRI_NO : TRI_UNKNOWN;
}

/* The ident string lists the providers, and ends with a dollar sign. */
static bool lacks_psm2_provider(const struct marks *marks)
{
    const struct span ident = marks->found[MARK_GASNET_OFI_PROVIDERS];
    const char *end = ident.bytes ? memchr(ident.bytes + 1, '$', ident.size - 1) : NULL;

    return end && !memmem(ident.bytes, (size_t)(end - ident.bytes), " psm2 ", strlen(" psm2 "));
}

static void describe_build(const struct marks *marks, struct gasnet *gasnet)
{
    gasnet->reads_conduit_variable = marks_have(marks, MARK_GASNET_READS_CONDUIT_VARIABLE);
    gasnet->smp_defaults_to_spawner =
        gasnet->reads_conduit_variable && marks_have(marks, MARK_GASNET_SMP_DEFAULTS_TO_SPAWNER);
    gasnet->udp_has_spawn_command = marks_have(marks, MARK_GASNET_UDP_SPAWN_COMMAND);
    gasnet->lacks_psm2_provider = lacks_psm2_provider(marks);
}

static void describe_spawners(struct arena *arena, struct closure closure,
                              const struct object *holder, const struct marks *marks,
                              struct gasnet *gasnet)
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
    /* Without its server the PMI spawner dies, even with one task. */
    if (gasnet->client.fits)
        gasnet->client.aborts = PMI_EVERY & ~gasnet->client.fits;
    gasnet->shares_mpi = shares_mpi(closure.objects[0], holder);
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
        if (gasnet->conduit && i > 0) {
            gasnet->doubt = text_format(arena, "only its library %s holds GASNet", object->path);
            marks_scan(object_section(object, ".rodata"), &marks);
        }
        if (!gasnet->conduit && object != program->mpi_object && imports_as_psm_conduit(object)) {
            gasnet->conduit = "PSM";
            gasnet->doubt = "it has the imports of GASNet's psm conduit, but not its marks";
        }
        if (gasnet->conduit) {
            describe_build(&marks, gasnet);
            describe_spawners(arena, closure, object, &marks, gasnet);
            return;
        }
    }
}
