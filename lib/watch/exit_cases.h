/* What is to be printed and logged for each way in which the tasks may end. */
#ifndef HPCCHECK_EXIT_CASES_H
#define HPCCHECK_EXIT_CASES_H

#include "inspect/exit_report.h"
#include "watch/watch.h"

/* Whether any ending would print or log anything. */
bool exit_cases_are_due(const struct watch *watch);

/* A number that changes whenever the cases would. */
uint64_t exit_cases_state(const struct watch *watch);

void exit_cases_write(struct arena *scratch, const struct watch *watch, struct exit_report *report);

#endif
