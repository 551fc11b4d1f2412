#include "runtime/mpi.h"

#include <stdlib.h>
#include <string.h>

#include "base/env.h"
#include "base/file.h"
#include "runtime/initialiser.h"
#include "runtime/openmpi.h"
#include "runtime/pmi.h"

/* The first row that matches wins, so MPICH comes after all that derive from it. */
static const struct signature {
    enum mpi_family family;
    enum mark mark;
    const char *symbol;
    const char *name;
    /* Exported strings that hold the version, separated by spaces. */
    const char *version_symbols;
} signatures[] = {
    {MPI_OPEN_MPI, MARK_OPEN_MPI, "ompi_mpi_comm_world", "Open MPI", "ompi_version_string"},
    /* Its MPII_Version_string is MPICH's version, not its own. */
    {MPI_INTEL, MARK_INTEL, NULL, "Intel MPI", NULL},
    {MPI_CRAY, MARK_CRAY, NULL, "Cray MPICH", NULL},
    {MPI_MVAPICH2, MARK_MVAPICH2, NULL, "MVAPICH2", NULL},
    {MPI_MVAPICH, MARK_MVAPICH, NULL, "MVAPICH", NULL},
    {MPI_MVAPICH2, MARK_MVAPICH2, "UPMI_INIT", "MVAPICH2", NULL},
    /* Every MPICH 3 and 4.0 exports one of the two; a built-in client alone is enough too. */
    {MPI_MPICH, MARK_MPICH, "MPIR_Version_string", "MPICH",
     "MPIR_Version_string MPII_Version_string"},
    {MPI_MPICH, MARK_BUILT_IN_PMI, "MPII_Version_string", "MPICH", "MPII_Version_string"},
};

enum {
    FIRST_MODERN_INTEL = 2019
};

struct candidate {
    const struct object *object;
    const struct signature *signature;
    struct marks marks;
};

static const struct signature *match(const struct object *library, const struct marks *marks)
{
    for (size_t i = 0; i < COUNT_OF(signatures); i++)
        if (marks_have(marks, signatures[i].mark) ||
            (library && signatures[i].symbol && object_exports(library, signatures[i].symbol)))
            return &signatures[i];
    return NULL;
}

static bool examine(const struct object *library, struct candidate *candidate)
{
    *candidate = (struct candidate){.object = library};
    /* One symbol settles Open MPI, and nothing else in its constants matters. */
    if (!object_exports(library, signatures[0].symbol))
        candidate->marks = marks_of(library);
    candidate->signature = match(library, &candidate->marks);
    return candidate->signature != NULL;
}

static bool could_be_mpi(const struct object *library)
{
    return initialiser_exported(library) || object_exports(library, signatures[0].symbol);
}

/* The first library to export an initialiser gets the calls. A profiler passes them on, and Open
 * MPI 6's libmpi has its marks in a library that it needs; a stub or a shim ends the search. */
static bool find_library(struct closure closure, struct candidate *candidate)
{
    for (size_t i = 1; i < closure.count; i++) {
        const struct object *library = closure.objects[i];
        if (!could_be_mpi(library))
            continue;
        if (!initialiser_import(library) && examine(library, candidate))
            return true;
        for (size_t j = 0; j < library->dependency_count; j++)
            if (could_be_mpi(library->dependencies[j]) &&
                examine(library->dependencies[j], candidate))
                return true;
        if (!initialiser_import(library))
            return false;
    }
    return false;
}

static bool find_static(const struct object *executable, const struct marks *own,
                        struct candidate *candidate)
{
    *candidate = (struct candidate){executable, match(NULL, own), *own};
    if (!candidate->signature || initialiser_import(executable))
        return false;
    /* A launcher or a tool may name an MPI without holding one. */
    if (object_is_stripped(executable))
        return marks_have(own, MARK_MPI_CORE);
    return object_holds(executable, "MPI_Init") || object_holds(executable, "PMPI_Init") ||
           object_holds(executable, "MPI_Init_thread");
}

static const char *find_version(struct arena *arena, const struct candidate *found)
{
    const struct strings symbols = strings_split(arena, found->signature->version_symbols, " ");

    if (found->signature->family == MPI_INTEL)
        return marks_word(arena, &found->marks, MARK_INTEL_VERSION,
                          strlen("Intel(R) MPI Library "));
    for (size_t i = 0; i < symbols.count; i++) {
        const char *version = object_string(arena, found->object, symbols.items[i]);
        if (version && *version >= '0' && *version <= '9')
            return version;
    }
    return NULL;
}

static void describe_intel(struct program *program, const char *version)
{
    struct mpi *mpi = &program->mpi;
    const char *named = env_value(program->env, "I_MPI_PMI_LIBRARY");

    if (version)
        mpi->intel.modern = tri_from(strtol(version, NULL, 10) >= FIRST_MODERN_INTEL);
    else if (mpi->marks[MARK_INTEL_OFI])
        mpi->intel.modern = TRI_YES;
    else if (mpi->marks[MARK_DAPL])
        mpi->intel.modern = TRI_NO;

    mpi->intel.named = named ? LIBRARY_UNKNOWN : LIBRARY_UNSET;
    /* Only MPI_Init would open it. */
    if (named && mpi->initialised) {
        const struct object *library = loader_peek(program->loader, program->mpi_object, named);
        mpi->intel.named = library ? pmi_library_kind(library) : LIBRARY_MISSING;
    }
}

static void describe_mpich_client(struct arena *arena, struct closure closure,
                                  const struct object *library, struct mpi *mpi)
{
    const unsigned others = PMI_BIT(PMI_NONE) | PMI_BIT(PMI_PMIX);

    if (pmi_external_client(arena, closure, library, &mpi->client)) {
        /* From 4.2 on, the built-in client may stay beside an external one. */
        if (mpi->client.fits && mpi->marks[MARK_BUILT_IN_PMI] && mpi->marks[MARK_READS_PMI_VERSION])
            mpi->client.unsure = PMI_BIT(PMI_PMI2) & ~mpi->client.fits;
        if (mpi->family == MPI_MVAPICH2 && mpi->client.fits == PMI_BIT(PMI_PMIX))
            mpi->client.aborts = PMI_EVERY & ~mpi->client.fits;
    } else if (mpi->marks[MARK_BUILT_IN_PMI] && !mpi->marks[MARK_HOLDS_PMIX]) {
        const unsigned aborts = mpi->marks[MARK_REJECTS_PMIX] ? PMI_BIT(PMI_PMIX) : 0;
        mpi->client = (struct pmi_client){
            .fits = PMI_BIT(PMI_PMI2),
            .aborts = aborts,
            .singletons = others & ~aborts,
            .description = "speaks only PMI-1/2",
        };
    }
}

void mpi_identify(struct arena *arena, struct closure closure, const struct marks *own,
                  struct program *program)
{
    struct mpi *mpi = &program->mpi;
    struct candidate found;

    if (!find_library(closure, &found) && !find_static(closure.objects[0], own, &found))
        return;

    const char *version = find_version(arena, &found);
    program->mpi_object = found.object;
    mpi->family = found.signature->family;
    mpi->name = version ? text_format(arena, "%s %s", found.signature->name, version)
                        : found.signature->name;
    mpi->path = found.object->path;
    for (enum mark mark = 0; mark < MARK_COUNT; mark++)
        mpi->marks[mark] = marks_have(&found.marks, mark);
    mpi->links_ucx = object_import(found.object, "ucp_init_version");
    mpi->links_ofi = object_import(found.object, "fi_getinfo");
    mpi->links_psm2 = object_import(found.object, "psm2_ep_open");
    mpi->links_verbs = object_import(found.object, "ibv_reg_mr");
    program->mpi_caller = initialiser_find(arena, closure, found.object, mpi);

    if (mpi->family == MPI_OPEN_MPI)
        openmpi_describe(arena, closure, program);
    else if (mpi->family == MPI_INTEL)
        describe_intel(program, version);
    else if (mpi->family != MPI_CRAY)
        describe_mpich_client(arena, closure, found.object, mpi);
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

    for (size_t place = 0; place <= directories.count; place++) {
        for (size_t i = 0; i < COUNT_OF(names[kind]); i++) {
            const char *directory = place > 0 ? directories.items[place - 1] : NULL;
            const struct object *library = loader_peek(program->loader, program->mpi_object,
                                                       path_from(arena, directory, names[kind][i]));
            if (library && pmi_library_kind(library) == kind)
                return library->path;
        }
    }
    return NULL;
}

void program_find_pmi_libraries(struct arena *arena, struct program *program,
                                struct strings slurm_libraries)
{
    struct intel_mpi *intel = &program->mpi.intel;

    for (enum pmi_library kind = LIBRARY_SLURM_PMI1; kind < LIBRARY_KINDS; kind++)
        intel->on_node[kind] = find_pmi_library(arena, program, kind, slurm_libraries);
    intel->finds_plain_libpmix = loader_peek(program->loader, program->mpi_object, "libpmix.so");
    intel->searched = true;
}
