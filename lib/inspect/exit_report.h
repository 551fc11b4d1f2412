/* What slurmstepd is to print and log when a node's tasks have ended. The inspector writes it for
 * each way in which they may end, since only slurmstepd learns which it was. It lies in shared
 * memory that the user can write to, so slurmstepd takes it only as hints and as text to check. */
#ifndef HPCCHECK_EXIT_REPORT_H
#define HPCCHECK_EXIT_REPORT_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

enum ending {
    ENDING_SUCCESS,
    ENDING_FAILURE,
    /* By SIGTERM, SIGKILL or SIGINT, as from scancel or a time limit. */
    ENDING_CANCELLED,
};

enum {
    /* The inspector is given the report's memory as this descriptor. */
    EXIT_REPORT_FD = 3,
    /* One for each ending, and two for failures with a particular exit status. */
    EXIT_CASES = 5,
    EXIT_TEXT_BYTES = 8192,
};

struct exit_case {
    enum ending ending;
    /* The exit status that it is for; 0 for any. */
    uint8_t status;
    char message[EXIT_TEXT_BYTES];
    char record[EXIT_TEXT_BYTES];
};

struct exit_report {
    /* 1 while a watcher may still change the report. It is a futex, woken when it becomes 0. */
    _Atomic uint32_t is_watched;
    /* The watcher has seen MPI start. */
    _Atomic uint8_t saw_mpi;
    /* The first case that fits is used. */
    _Atomic uint32_t case_count;
    struct exit_case cases[EXIT_CASES];
};

#endif
