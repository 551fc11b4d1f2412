#include "process/screen.h"

#include <string.h>

#include "base/bounds.h"
#include "base/file.h"
#include "base/number.h"
#include "process/root.h"
#include "program/mpi_library.h"
#include "program/pmi.h"

/* No MPI has less code. An interpreter may have hundreds of modules that do. */
#define SMALLEST_MPI_BYTES (256 * KIB)
/* How much of an executable's constants is searched. */
#define MAX_SEARCHED_BYTES (16 * MIB)

/* Why a file is worth reading, from the best reason down. */
enum promise {
    PROMISE_BY_NAME,
    PROMISE_BY_SIZE,
    PROMISE_NONE,
};

struct examination {
    pid_t pid;
    const struct code_file *file;
    bool is_executable;
    enum file_kind kind;
};

struct screen screen_new(struct arena *arena)
{
    return (struct screen){arena, index_new(arena)};
}

/* `constants` lie in a mapping of a file, so the pages that have been searched can be dropped. */
static bool holds_text(struct span constants, const char *text)
{
    const size_t size = number_min(constants.size, MAX_SEARCHED_BYTES);

    for (size_t at = 0; at < size; at += FILE_WINDOW_BYTES) {
        const char *window = constants.bytes + at;
        const size_t length = number_min(size - at, FILE_WINDOW_BYTES + strlen(text));
        if (memmem(window, length, text, strlen(text)))
            return true;
        file_drop_pages(window, length);
    }
    return false;
}

/* Every MPI asks for the host's name. */
static bool may_have_mpi_linked_in(const struct object *executable)
{
    return (!executable->interpreter || object_import(executable, "gethostname")) &&
           holds_text(object_section(executable, ".rodata"), MPI_CORE_MARK);
}

static void examine(struct arena *arena, void *context)
{
    struct examination *examination = context;
    struct object object = {0};
    struct file file;

    if (!root_enter(arena, examination->pid) ||
        !file_map(arena, root_own_path(arena, examination->file->path), &file))
        return;
    examination->kind = FILE_PLAIN;
    if (object_parse(arena, (struct span){file.bytes, file.size}, &object) != OBJECT_OK)
        return;
    if (mpi_library_is_candidate(&object) ||
        (examination->is_executable && may_have_mpi_linked_in(&object)))
        examination->kind = FILE_MPI;
    else if (pmi_is_library(&object))
        examination->kind = FILE_PMI;
}

/* A name proves nothing, but it decides what is read first, and whether a small file is read. */
static enum promise promise_of(const struct code_file *file)
{
    const char *name = path_base(file->path);

    if (strstr(name, "mpi") || strstr(name, "pmi"))
        return PROMISE_BY_NAME;
    return file->code_bytes >= SMALLEST_MPI_BYTES ? PROMISE_BY_SIZE : PROMISE_NONE;
}

static enum file_kind kind_of(struct screen *screen, struct examination examination)
{
    const char *identity = examination.file->identity;
    enum file_kind *known = index_get(screen->files, identity);

    if (known)
        return *known;
    if (screen->count == MAX_LIBRARIES)
        return FILE_UNREAD;
    arena_run(examine, &examination);
    if (examination.kind != FILE_UNREAD) {
        known = arena_alloc(screen->arena, sizeof *known);
        *known = examination.kind;
        index_put(screen->files, text_copy(screen->arena, identity), known);
        screen->count++;
    }
    return examination.kind;
}

size_t screen_count(struct screen *screen, const struct screened_process *process,
                    enum file_kind kind, size_t at_most)
{
    size_t count = 0;

    for (enum promise promise = PROMISE_BY_NAME; promise < PROMISE_NONE; promise++) {
        /* Backwards, since the executable comes first and is the dearest to read. */
        for (size_t i = process->files.count; i-- > 0 && count < at_most;) {
            const struct code_file *file = &process->files.items[i];
            const struct examination examination = {process->pid, file,
                                                    text_is(file->path, process->executable)};
            count += promise_of(file) == promise && kind_of(screen, examination) == kind;
        }
    }
    return count;
}
