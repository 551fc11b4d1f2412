/* Opens a PSM2 endpoint of its own, as a runtime beside MPI does. Built WITHOUT_MPI, it is the
 * process's only user of PSM2. */
#ifndef WITHOUT_MPI
#include <mpi.h>
#endif
#include <psm2.h>
#include <stdio.h>

static psm2_error_t open_and_close(void)
{
    int major = PSM2_VERNO_MAJOR;
    int minor = PSM2_VERNO_MINOR;
    psm2_uuid_t job;
    psm2_ep_t endpoint = NULL;
    psm2_epid_t address = 0;

    /* The default handler would end the process. */
    psm2_error_register_handler(NULL, PSM2_ERRHANDLER_NO_HANDLER);
    psm2_error_t error = psm2_init(&major, &minor);
    if (error != PSM2_OK)
        return error;
    psm2_uuid_generate(job);
    error = psm2_ep_open(job, NULL, &endpoint, &address);
    return error == PSM2_OK ? psm2_ep_close(endpoint, PSM2_EP_CLOSE_FORCE, 0) : error;
}

int main(void)
{
#ifndef WITHOUT_MPI
    MPI_Init(NULL, NULL);
#endif
    const psm2_error_t error = open_and_close();
    if (error == PSM2_OK)
        printf("opened an endpoint of my own\n");
    else
        (void)fprintf(stderr, "psm2_ep_open: %s\n", psm2_error_get_string(error));
#ifndef WITHOUT_MPI
    MPI_Finalize();
#endif
    return error != PSM2_OK;
}
