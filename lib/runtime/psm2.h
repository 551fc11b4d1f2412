/* libpsm2, the library for Omni-Path. */
#ifndef HPCCHECK_RUNTIME_PSM2_H
#define HPCCHECK_RUNTIME_PSM2_H

#include "program/program.h"

/* False if PSM2_DEVICES keeps PSM2 off the adapter. */
bool psm2_uses_adapter(const struct program *program);

#endif
