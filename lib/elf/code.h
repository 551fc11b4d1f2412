/* Machine code, read for one purpose. A static program holds whatever the linker took from an
 * archive, so only a call shows that it uses a function. */
#ifndef HPCCHECK_CODE_H
#define HPCCHECK_CODE_H

#include "elf/object.h"

/* Whether `code`, loaded at `address`, has a direct call of `target`. Always false on other
 * processors than x86-64 and AArch64. */
bool code_calls(struct span code, uint64_t address, uint64_t target);

#endif
