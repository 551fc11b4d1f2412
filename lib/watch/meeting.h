/* Following a launcher, such as torchrun, until it has met its peers or is overdue. */
#ifndef HPCCHECK_MEETING_H
#define HPCCHECK_MEETING_H

#include "program/runtime.h"
#include "watch/subject.h"

/* One launcher is followed at a time. Start it zeroed. */
struct meeting {
    /* The last process that had a launcher's name; its pid is 0 if there was none. */
    struct process process;
    bool is_open;
    struct rendezvous_signs signs;
    /* In clock_us()'s terms: since when it has been at the rendezvous, or 0; and when its sockets
     * may next be read. */
    int64_t arrived_us;
    int64_t next_reading_us;
};

/* For a descendant of the task that is new, or has changed. */
void meeting_notice(struct arena *arena, struct meeting *meeting, const struct process *process,
                    const char *executable);

/* The launcher, with the findings that this look bears out. Mostly there are none. */
struct subject meeting_look(struct arena *arena, struct meeting *meeting,
                            const struct request *request);

#endif
