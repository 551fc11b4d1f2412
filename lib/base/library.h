/* Libraries that are loaded only when needed, so that a healthy launch does not pay for them. */
#ifndef HPCCHECK_LIBRARY_H
#define HPCCHECK_LIBRARY_H

#include <dlfcn.h>

/* NULL on failure. It stays loaded: some register handlers that outlive a dlclose(). */
static inline void *library_open(const char *soname)
{
    return dlopen(soname, RTLD_NOW | RTLD_LOCAL);
}

/* A function of a dlopen()ed library, with the type that its header gives it; NULL if absent. */
#define LIBRARY_FUNCTION(library, name) (__extension__(__typeof__(name) *) dlsym(library, #name))

#endif
