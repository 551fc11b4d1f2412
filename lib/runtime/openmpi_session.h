/* Where Open MPI's launchers keep their session files. */
#ifndef HPCCHECK_OPENMPI_SESSION_H
#define HPCCHECK_OPENMPI_SESSION_H

#include "program/session.h"

bool openmpi_find_session(struct arena *arena, const struct command *command,
                          struct session_directory *session);

#endif
