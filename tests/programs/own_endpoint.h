/* Opens an endpoint in the real libpsm2. With PSM2_DEVICES=self,shm that needs no adapter. */
#ifndef HPCCHECK_OWN_ENDPOINT_H
#define HPCCHECK_OWN_ENDPOINT_H

#include <psm2.h>
#include <stdio.h>

/* NULL, after printing libpsm2's error, if it cannot. */
static inline psm2_ep_t open_endpoint(void)
{
    int major = PSM2_VERNO_MAJOR;
    int minor = PSM2_VERNO_MINOR;
    psm2_uuid_t job;
    psm2_ep_t endpoint = NULL;
    psm2_epid_t address = 0;

    /* The default handler would end the process. */
    psm2_error_register_handler(NULL, PSM2_ERRHANDLER_NO_HANDLER);
    psm2_error_t error = psm2_init(&major, &minor);
    if (error == PSM2_OK) {
        psm2_uuid_generate(job);
        error = psm2_ep_open(job, NULL, &endpoint, &address);
    }
    if (error == PSM2_OK)
        return endpoint;
    (void)fprintf(stderr, "psm2_ep_open: %s\n", psm2_error_get_string(error));
    return NULL;
}

#endif
