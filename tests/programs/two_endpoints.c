/* Opens a PSM2 endpoint of its own, as a runtime beside MPI does. Built WITHOUT_MPI, it is the
 * process's only user of PSM2. */
#ifndef WITHOUT_MPI
#include <mpi.h>
#endif

#include "own_endpoint.h"

int main(void)
{
#ifndef WITHOUT_MPI
    MPI_Init(NULL, NULL);
#endif
    psm2_ep_t endpoint = open_endpoint();
    if (endpoint) {
        printf("opened an endpoint of my own\n");
        psm2_ep_close(endpoint, PSM2_EP_CLOSE_FORCE, 0);
    }
#ifndef WITHOUT_MPI
    MPI_Finalize();
#endif
    return endpoint == NULL;
}
