/* The command lines of torchrun and of accelerate launch, read as Python's argparse reads them. */
#ifndef HPCCHECK_TORCH_OPTIONS_H
#define HPCCHECK_TORCH_OPTIONS_H

#include "runtime/torch.h"

/* Each fills in TORCH_SETTINGS `values` from the words after the launcher's name. They return false
 * for an option that we do not know, and if no script is named. */
bool torchrun_options(struct arena *arena, struct strings words, struct strings env,
                      struct torch_value *values);

/* It reads the configuration file, from `directory` if its name is relative. Also false unless
 * accelerate is certain to call torchrun for several machines. */
bool accelerate_options(struct arena *arena, struct strings words, struct strings env,
                        const char *directory, struct torch_value *values);

#endif
