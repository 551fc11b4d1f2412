/* Opens a PSM2 endpoint beside its MPI's, and connects it to those of all ranks. */
#include <mpi.h>

#include "own_endpoint.h"

#include <psm2_mq.h>

enum {
    MAX_RANKS = 16
};

int main(void)
{
    int size = 0;
    psm2_mq_t queue = NULL;
    psm2_epid_t ids[MAX_RANKS];
    psm2_error_t errors[MAX_RANKS];
    psm2_epaddr_t addresses[MAX_RANKS];
    psm2_epinfo_t info[2];
    int count = 2;

    MPI_Init(NULL, NULL);
    MPI_Comm_size(MPI_COMM_WORLD, &size);

    psm2_ep_t endpoint = size <= MAX_RANKS ? open_endpoint() : NULL;
    if (!endpoint || psm2_mq_init(endpoint, 0, NULL, 0, &queue) != PSM2_OK ||
        psm2_ep_query(&count, info) != PSM2_OK)
        return 1;
    /* The newest endpoint is the last. */
    MPI_Allgather(&info[count - 1].epid, sizeof *ids, MPI_BYTE, ids, sizeof *ids, MPI_BYTE,
                  MPI_COMM_WORLD);
    if (psm2_ep_connect(endpoint, size, ids, NULL, errors, addresses, 0) != PSM2_OK)
        return 1;
    printf("connected\n");
    /* A peer may still be connecting, and needs this rank's answer. */
    MPI_Request barrier = MPI_REQUEST_NULL;
    MPI_Ibarrier(MPI_COMM_WORLD, &barrier);
    for (int done = 0; !done; psm2_poll(endpoint))
        MPI_Test(&barrier, &done, MPI_STATUS_IGNORE);
    return MPI_Finalize();
}
