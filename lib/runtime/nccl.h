/* NVIDIA's collective library. */
#ifndef HPCCHECK_NCCL_H
#define HPCCHECK_NCCL_H

#include "program/program.h"

/* Whether it may use the RDMA adapters. */
bool nccl_uses_adapters(const struct program *program);

/* Whether a list such as NCCL_IB_HCA selects the interface or adapter. `port` may be NULL. */
bool nccl_selects(struct arena *arena, const char *list, const char *name, const char *port);

#endif
