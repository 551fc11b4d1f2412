#include "program/runtime.h"

#define RUNTIME_DESCRIPTOR(name) &name##_runtime,
const struct runtime *const runtimes[] = {FOR_EACH_RUNTIME(RUNTIME_DESCRIPTOR) NULL};

bool runtime_is_launcher(const char *name)
{
    for (const struct runtime *const *runtime = runtimes; *runtime; runtime++)
        if (text_among(name, (*runtime)->launchers))
            return true;
    /* The MPI standard recommends the one name, and every MPI has the other too. */
    return text_among(name, "mpiexec mpirun");
}

bool runtime_is_python_launcher(const char *name)
{
    for (const struct runtime *const *runtime = runtimes; *runtime; runtime++)
        if (text_among(name, (*runtime)->python_launchers))
            return true;
    return false;
}

bool runtime_find_rendezvous(const struct program *program, struct rendezvous_signs *signs)
{
    for (const struct runtime *const *runtime = runtimes; *runtime; runtime++)
        if ((*runtime)->find_rendezvous && (*runtime)->find_rendezvous(program, signs))
            return true;
    return false;
}

bool runtime_is_tuning_variable(struct arena *arena, const char *name)
{
    for (const struct runtime *const *runtime = runtimes; *runtime; runtime++) {
        const struct strings prefixes = strings_split(arena, (*runtime)->variable_prefixes, " ");
        for (size_t i = 0; i < prefixes.count; i++)
            if (text_starts(name, prefixes.items[i]))
                return true;
    }
    return false;
}

struct strings runtime_marks(struct arena *arena)
{
    struct strings marks = {0};

    for (const struct runtime *const *runtime = runtimes; *runtime; runtime++) {
        const struct mpi_signature *signature = &(*runtime)->signature;
        for (size_t i = 0; i < COUNT_OF(signature->marks) && signature->marks[i]; i++)
            strings_add(arena, &marks, signature->marks[i]);
        for (const char *const *mark = (*runtime)->marks; mark && *mark; mark++)
            strings_add(arena, &marks, *mark);
    }
    return marks;
}
