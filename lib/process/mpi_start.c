#include "process/mpi_start.h"

#include <fcntl.h>
#include <limits.h>
#include <unistd.h>

#include "base/file.h"
#include "base/number.h"
#include "process/process.h"
#include "process/root.h"
#include "program/files.h"

enum {
    /* Of 16 builds, none had touched more than 1 page before MPI_Init, or fewer than 11 after. */
    PAGES_WHEN_ENTERED = 2,
    PAGES_WHEN_STARTED = 4,
    /* None touched more than 70. So many mean a huge page, or mlockall(). */
    PAGES_TOUCHED_AT_ONCE = 256,
    /* With fewer, as with pages of 64 KiB, the count tells nothing. */
    FEWEST_PAGES = 8,
    MOST_PAGES = 8192,
    MAX_DESCRIPTORS = 64,
};

/* An entry of pagemap: the page is in memory, or has been swapped out. */
#define PAGE_WAS_TOUCHED (UINT64_C(3) << 62)

static void locate_zeroed_data(const struct object *library, uint64_t base, struct start_sign *sign)
{
    const struct zeroed_data data = object_zeroed_data(library);
    const uint64_t page = (uint64_t)sysconf(_SC_PAGESIZE);
    const uint64_t shift = base - data.first_segment / page * page;
    const uint64_t end_page = (shift + data.end) / page;

    sign->library_base = base;
    sign->first_page = (shift + data.start + page - 1) / page;
    sign->pages =
        end_page > sign->first_page ? number_min(end_page - sign->first_page, MOST_PAGES) : 0;
}

bool start_sign_find(struct arena *rooted, pid_t pid, const struct program *program,
                     struct code_files files, struct start_sign *sign)
{
    const struct object *executable = files_executable(program->files);
    const struct object *library = program->files->mpi;
    const uint32_t pmi_socket = number32_or(program_variable(program, "PMI_FD"), UINT32_MAX);
    const char *path = path_real(rooted, library->path);

    *sign = (struct start_sign){pid, .trusts_sockets = program->files->mpi_caller == executable,
                                .pmi_socket = pmi_socket <= INT_MAX ? (int)pmi_socket : -1};
    /* An executable's .bss holds the program's own data too. */
    if (library == executable)
        return true;
    for (size_t i = 0; i < files.count; i++)
        if (text_is(root_own_path(rooted, files.items[i].path), path))
            locate_zeroed_data(library, files.items[i].base, sign);
    return sign->library_base != 0;
}

bool start_sign_holds(const struct start_sign *sign, struct code_files files)
{
    for (size_t i = 0; i < files.count; i++)
        if (files.items[i].base == sign->library_base)
            return true;
    return sign->library_base == 0;
}

/* False if the count tells nothing. */
static bool count_touched(struct arena *arena, const struct start_sign *sign, uint64_t *touched)
{
    if (sign->pages < FEWEST_PAGES)
        return false;

    uint64_t *entries = arena_array(arena, sign->pages, sizeof *entries);
    const size_t size = sign->pages * sizeof *entries;
    const int fd = open(process_path(arena, sign->pid, "pagemap"), O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    const ssize_t got = pread(fd, entries, size, (off_t)(sign->first_page * sizeof *entries));
    close(fd);
    *touched = 0;
    for (uint64_t i = 0; i < sign->pages; i++)
        *touched += (entries[i] & PAGE_WAS_TOUCHED) != 0;
    return got == (ssize_t)size && *touched < PAGES_TOUCHED_AT_ONCE;
}

/* Every MPI that we measured opens one in MPI_Init. */
static bool has_opened_socket(struct arena *arena, const struct start_sign *sign)
{
    for (int fd = STDERR_FILENO + 1; fd < MAX_DESCRIPTORS; fd++) {
        const char *path = process_path(arena, sign->pid, text_format(arena, "fd/%d", fd));
        if (fd != sign->pmi_socket && text_starts(file_link(arena, path), "socket:"))
            return true;
    }
    return false;
}

enum mpi_progress start_sign_read(struct arena *arena, const struct start_sign *sign)
{
    uint64_t touched = 0;
    const bool has_count = count_touched(arena, sign, &touched);

    /* mlockall() touches every page, but so may MPI_Init in a small .bss. */
    if (!has_count || touched == sign->pages) {
        const bool is_own_work =
            has_count && !process_field(process_text(arena, sign->pid, "status"), "\nVmLck:", 10);
        return (sign->trusts_sockets || is_own_work) && has_opened_socket(arena, sign)
                   ? MPI_STARTED
                   : MPI_NOT_STARTED;
    }
    if (touched >= PAGES_WHEN_STARTED)
        return MPI_STARTED;
    return touched >= PAGES_WHEN_ENTERED ? MPI_ENTERED : MPI_NOT_STARTED;
}
