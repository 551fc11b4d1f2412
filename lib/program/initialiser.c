#include "program/initialiser.h"

#include <string.h>
#include <strings.h>

#include "program/mpi.h"

static const char *const c_names[] = {"MPI_Init",  "MPI_Init_thread",  "MPI_Session_init",
                                      "PMPI_Init", "PMPI_Init_thread", "PMPI_Session_init"};

/* MPI::Init() and MPI::Init_thread(), which MPICH does not inline. */
static const char *const cxx_prefixes[] = {"_ZN3MPI4InitE", "_ZN3MPI11Init_threadE"};

/* What the MPI's own Fortran, C++ and OpenSHMEM libraries export. They import initialisers too. */
static const char *const binding_exports[] = {
    "MPI_Init",          "mpi_init_", "mpi_init_f08_", "_ZN3MPI4InitEv", "_ZN3MPI10COMM_WORLDE",
    "oshmem_shmem_init",
};

/* An OpenSHMEM that is built on an MPI starts it, and so needs the same PMI. */
static bool is_shmem_initialiser(const char *name)
{
    name += name[0] == 'p';
    return (name[0] == 's' || name[0] == 'S') &&
           text_among_folded(name, "shmem_init shmem_init_ shmem_init__ shmem_init_thread "
                                   "start_pes start_pes_ start_pes__");
}

/* Fortran compilers change the case and add underscores; the 2008 bindings add a suffix. */
static bool is_initialiser(const char *name)
{
    static const char *const routines[] = {"init_thread", "init", "session_init"};

    if (name[0] == '_')
        return text_starts(name, cxx_prefixes[0]) || text_starts(name, cxx_prefixes[1]);
    name += (name[0] | 0x20) == 'p';
    if ((name[0] | 0x20) != 'm' || strncasecmp(name, "mpi_", strlen("mpi_")) != 0)
        return false;
    name += strlen("mpi_");
    for (size_t i = 0; i < COUNT_OF(routines); i++) {
        if (strncasecmp(name, routines[i], strlen(routines[i])) == 0) {
            const char *suffix = name + strlen(routines[i]);
            return *suffix == '\0' || text_among_folded(suffix, "_ __ _f08 _f08_ _f08__");
        }
    }
    return false;
}

const struct import *initialiser_import(const struct object *object)
{
    for (size_t i = 0; i < object->import_count; i++)
        if (is_initialiser(object->imports[i].name) ||
            is_shmem_initialiser(object->imports[i].name))
            return &object->imports[i];
    return NULL;
}

bool initialiser_exported(const struct object *object)
{
    for (size_t i = 0; i < COUNT_OF(c_names); i++)
        if (object_exports(object, c_names[i]))
            return true;
    return false;
}

static bool is_binding(const struct object *object)
{
    for (size_t i = 0; i < COUNT_OF(binding_exports); i++)
        if (object_exports(object, binding_exports[i]))
            return true;
    return false;
}

static bool needs(const struct object *object, const struct object *library)
{
    for (size_t i = 0; i < object->dependency_count; i++)
        if (object->dependencies[i] == library)
            return true;
    return false;
}

/* False for a serial stub that takes the call, such as MUMPS's libmpiseq. */
static bool leads_to(const struct object *callee, const struct object *library)
{
    if (!callee || callee == library || initialiser_import(callee) || needs(callee, library))
        return true;
    /* Open MPI 6's Fortran 2008 binding reaches its core through libmpi. */
    for (size_t i = 0; i < callee->dependency_count; i++)
        if (initialiser_exported(callee->dependencies[i]) &&
            needs(callee->dependencies[i], library))
            return true;
    return false;
}

static void find_in_static(const struct object *executable, struct mpi *mpi)
{
    if (object_is_stripped(executable)) {
        mpi->initialised = true;
        mpi->doubt = "it is static and stripped, which hides whether it calls MPI_Init";
        return;
    }
    /* The linker may have brought MPI_Init in beside another routine, so look for a call of it. */
    for (size_t i = 0; i < COUNT_OF(c_names) && !mpi->initialised; i++)
        mpi->initialised = object_calls(executable, c_names[i]);
}

const struct object *initialiser_find(struct arena *arena, struct closure closure,
                                      const struct object *library, struct mpi *mpi)
{
    if (library == closure.objects[0]) {
        find_in_static(library, mpi);
        return mpi->initialised ? library : NULL;
    }
    for (size_t i = 0; i < closure.count; i++) {
        const struct object *object = closure.objects[i];
        const struct import *import = initialiser_import(object);
        if (!import || (i > 0 && (object == library || is_binding(object))) ||
            !leads_to(closure_exporter(closure, import->name), library))
            continue;
        mpi->initialised = true;
        if (i > 0)
            mpi->doubt =
                text_format(arena, "only its library %s calls %s", object->path, import->name);
        else if (import->weak)
            mpi->doubt = text_format(arena, "its use of %s is optional", import->name);
        return object;
    }
    return NULL;
}
