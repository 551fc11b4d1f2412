#include "inspect/death.h"

#include "inspect/stream.h"

void death_transfer(struct stream *stream, struct death_facts *death)
{
    death->node_name = transfer_string(stream, death->node_name);
    death->shm_size = transfer_64(stream, death->shm_size);
    death->shm_used = transfer_64(stream, death->shm_used);
    death->prints = transfer_bool(stream, death->prints);
}
