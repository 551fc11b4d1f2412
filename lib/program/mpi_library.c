#include "program/mpi_library.h"

#include "program/files.h"
#include "program/initialiser.h"
#include "program/mpi.h"
#include "program/program.h"
#include "program/runtime.h"

/* A file that may hold an MPI. */
struct candidate {
    const struct object *object;
    struct marks marks;
    const struct runtime *runtime;
};

static bool has_mark_of(const struct runtime *runtime, const struct marks *marks)
{
    const struct mpi_signature *signature = &runtime->signature;

    for (size_t i = 0; i < COUNT_OF(signature->marks); i++)
        if (signature->marks[i] && marks_have(marks, signature->marks[i]))
            return true;
    return false;
}

static bool has_symbol_of(const struct runtime *runtime, const struct object *library)
{
    const struct mpi_signature *signature = &runtime->signature;

    for (size_t i = 0; i < COUNT_OF(signature->symbols); i++)
        if (library && signature->symbols[i] && object_exports(library, signature->symbols[i]))
            return true;
    return false;
}

/* A derived MPI beats the one that it is derived from. Between others, a mark beats a symbol, which
 * a later release under a new name may have kept. `library` is NULL to go by the marks alone. */
static const struct runtime *match(const struct object *library, const struct marks *marks)
{
    const struct runtime *best = NULL;

    for (const struct runtime *const *at = runtimes; *at; at++) {
        const bool marked = has_mark_of(*at, marks);
        if ((!marked && !has_symbol_of(*at, library)) ||
            (best && best->signature.derived_from == *at))
            continue;
        if (!best || (*at)->signature.derived_from == best || (marked && !has_mark_of(best, marks)))
            best = *at;
    }
    return best;
}

static bool has_conclusive_symbol(const struct object *library)
{
    for (const struct runtime *const *runtime = runtimes; *runtime; runtime++)
        if ((*runtime)->signature.symbols_are_conclusive && has_symbol_of(*runtime, library))
            return true;
    return false;
}

/* Open MPI 6 has its symbols in a library that exports no initialiser. */
bool mpi_library_is_candidate(const struct object *library)
{
    return initialiser_exported(library) || has_conclusive_symbol(library);
}

static bool examine(struct arena *arena, const struct program_files *files,
                    const struct object *library, struct candidate *candidate)
{
    *candidate = (struct candidate){library, marks_new(arena, files->executable_marks.set)};
    if (!has_conclusive_symbol(library))
        marks_scan_mapped(&candidate->marks, object_section(library, ".rodata"));
    candidate->runtime = match(library, &candidate->marks);
    return candidate->runtime != NULL;
}

/* The first library to export an initialiser gets the calls. A profiler passes them on, and so does
 * Open MPI 6's libmpi. A serial stub or a shim ends the search. */
static bool find_library(struct arena *arena, const struct program_files *files,
                         struct candidate *candidate)
{
    for (size_t i = 1; i < files->closure.count; i++) {
        const struct object *library = files->closure.objects[i];
        if (!mpi_library_is_candidate(library))
            continue;
        if (!initialiser_import(library) && examine(arena, files, library, candidate))
            return true;
        for (size_t j = 0; j < library->dependency_count; j++)
            if (mpi_library_is_candidate(library->dependencies[j]) &&
                examine(arena, files, library->dependencies[j], candidate))
                return true;
        if (!initialiser_import(library))
            return false;
    }
    return false;
}

static bool find_static(const struct program_files *files, struct candidate *candidate)
{
    const struct object *executable = files_executable(files);
    const struct marks *marks = &files->executable_marks;

    *candidate = (struct candidate){executable, *marks, match(NULL, marks)};
    if (!candidate->runtime || initialiser_import(executable))
        return false;
    /* A launcher or a tool may name an MPI without holding one. */
    if (object_is_stripped(executable))
        return marks_have(marks, MPI_CORE_MARK);
    return object_holds(executable, "MPI_Init") || object_holds(executable, "PMPI_Init") ||
           object_holds(executable, "MPI_Init_thread");
}

static const struct runtime *refine_by_companion(const struct runtime *found,
                                                 struct closure closure)
{
    for (const struct runtime *const *runtime = runtimes; *runtime; runtime++) {
        const struct mpi_signature *signature = &(*runtime)->signature;
        if (signature->derived_from == found && signature->companion_symbol &&
            closure_exporter(closure, signature->companion_symbol))
            return *runtime;
    }
    return found;
}

void mpi_library_identify(struct arena *arena, struct program *program)
{
    struct program_files *files = program->files;
    struct mpi *mpi = program->mpi;
    struct candidate found;

    if (!find_library(arena, files, &found) && !find_static(files, &found))
        return;
    files->mpi = found.object;
    files->mpi_marks = found.marks;
    files->mpi_caller = initialiser_find(arena, files->closure, found.object, mpi);
    /* A running process may call it from any code that it has loaded since it started. */
    mpi->initialised |= program->is_running;
    mpi->runtime = refine_by_companion(found.runtime, files->closure);
    mpi->name = mpi->runtime->name;
    mpi->path = found.object->path;
    mpi->links_ucx = object_import(found.object, "ucp_init_version");
    mpi->links_ofi = object_import(found.object, "fi_getinfo");
    mpi->links_psm2 = object_import(found.object, "psm2_ep_open");
    mpi->links_verbs = object_import(found.object, "ibv_reg_mr");
    if (mpi->runtime->describe)
        mpi->runtime->describe(arena, program);
}

void mpi_library_add_version(struct arena *arena, struct program *program, const char *symbols)
{
    const struct strings names = strings_split(arena, symbols, " ");

    for (size_t i = 0; i < names.count; i++) {
        const char *version = object_string(arena, program->files->mpi, names.items[i]);
        if (version && *version >= '0' && *version <= '9') {
            program->mpi->name = text_format(arena, "%s %s", program->mpi->name, version);
            return;
        }
    }
}
