#include "runtime/libfabric.h"

#include "base/bounds.h"
#include "base/env.h"
#include "base/file.h"
#include "runtime/parameters.h"

/* Open MPI loads libfabric only at run time. It is sought only if the job has a choice of its own
 * that the file might overrule. */
static const struct object *find_library(struct closure closure, struct program *program)
{
    if (program->mpi.links_ofi)
        return closure_exporter(closure, "fi_getinfo");
    if (!strings_has(program->mpi.components, "mtl_ofi") || !env_value(program->env, "FI_PROVIDER"))
        return NULL;
    return loader_peek(program->loader, program->mpi_object, "libfabric.so.1");
}

void libfabric_describe(struct arena *arena, struct closure closure, struct program *program)
{
    const struct object *library = program->mpi.initialised ? find_library(closure, program) : NULL;

    if (!library)
        return;

    /* The file lies in the library's sysconfdir. */
    const char *prefix = path_directory(arena, path_directory(arena, library->path));
    const bool packaged = text_among(prefix, "/ /lib /usr /usr/lib");
    const char *path = path_from(arena, packaged ? "/" : prefix, "etc/libfabric.conf");
    const struct strings settings =
        parameters_parse(arena, file_text(arena, path, MAX_PARAMETER_FILE_BYTES), "");

    /* In this file the first line wins. */
    for (size_t i = settings.count; i-- > 0;)
        if (text_starts(settings.items[i], "FI_"))
            strings_add(arena, &program->parameters, settings.items[i]);
}

bool libfabric_file_decides(const struct program *program)
{
    const char *prefers = env_get(program->env, "FI_PREFER_SYSCONFIG");

    if (!prefers)
        prefers = env_get(program->parameters, "FI_PREFER_SYSCONFIG");
    return env_value(program->parameters, "FI_PROVIDER") &&
           (!env_get(program->env, "FI_PROVIDER") || text_among_folded(prefers, "1 true yes on"));
}
