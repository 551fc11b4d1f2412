/* In srun, sbatch and salloc. They cannot see what a task will, so they decide nothing. */
#ifndef HPCCHECK_CLIENT_H
#define HPCCHECK_CLIENT_H

#include "base/text.h"

/* False, after saying why, if the value is not valid. */
bool client_take_option(const char *argument);

/* Ends the client if HPCCHECK is not valid. Nothing has been allocated yet. */
void client_check_variable(int count, char **arguments);

/* Whether any --hpccheck has said dry-run, even one that a later option replaces. */
bool client_option_has_dry_run(void);

/* srun only: passes on what the nodes cannot know. */
void client_export_variables(void);

/* srun only, once it has found where its command starts. */
void client_shorten_command(struct strings argv);

/* In sbatch and salloc: tells the new job what it inherits from the one that submits it. */
void client_note_submitter(void);

/* False if the plugstack line says mode=off. It opens no file. */
bool client_is_on(int count, char **arguments);

#endif
