/* In srun, sbatch and salloc. They cannot see what a task will, so they decide nothing. */
#ifndef HPCCHECK_CLIENT_H
#define HPCCHECK_CLIENT_H

#include <stdbool.h>

/* False, after saying why, if a word is bad. */
bool client_take_option(const char *argument);

/* Ends the client if HPCCHECK has a bad word. Nothing has been allocated yet. */
void client_check_variable(int count, char **arguments);

/* srun only: passes on what the nodes cannot know. */
void client_tell_nodes(void);

#endif
