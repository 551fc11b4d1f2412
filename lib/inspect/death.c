#include "inspect/death.h"

#include <signal.h>

#include "inspect/stream.h"

static enum response transfer_response(struct stream *stream, enum response response)
{
    return (enum response)transfer_number(stream, response, RESPONSE_PRINT);
}

void death_transfer(struct stream *stream, struct death_facts *death)
{
    death->signal = (uint32_t)transfer_number(stream, death->signal, SIGSYS);
    death->reported_by_shell = transfer_bool(stream, death->reported_by_shell);
    death->shm_size = transfer_64(stream, death->shm_size);
    death->shm_used = transfer_64(stream, death->shm_used);
    death->shm_response = transfer_response(stream, death->shm_response);
    death->signal_response = transfer_response(stream, death->signal_response);
    death->pid_count = transfer_count(stream, death->pid_count);
    if (!death->pids && death->pid_count > 0)
        death->pids = arena_array(stream->arena, death->pid_count, sizeof *death->pids);
    for (size_t i = 0; i < death->pid_count; i++)
        death->pids[i] = transfer_32(stream, death->pids[i]);
}
