/* A stand-in for a program that holds GASNet: the same marks in .data, the same imports, and the
 * same choice of spawner. The PMI-2 client, libpsm2 and Open MPI below it are real. */
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#ifdef TAKES_ENDPOINT
#include "own_endpoint.h"
#endif
#ifdef PMI_SPAWNER
#include <slurm/pmi2.h>
#endif

#ifndef CONDUIT
#define CONDUIT "SMP"
#endif

char conduit_mark[] = "$GASNetConduitName: " CONDUIT " $";
#ifdef SSH_SPAWNER
char ssh_mark[] = "$GASNetSSHSpawner: 1 $";
#endif

#ifdef MPI_SPAWNER
char mpi_mark[] = "$GASNetMPISpawner: 1 $";

int MPI_Init_thread(int *argc, char ***argv, int required, int *provided);
int MPI_Finalize(void);

static void stop_mpi(void)
{
    MPI_Finalize();
}

static int start_mpi(void)
{
    int provided = 0;

    return MPI_Init_thread(NULL, NULL, 0, &provided) || atexit(stop_mpi);
}
#endif

#ifdef PMI_SPAWNER
char pmi_mark[] = "$GASNetPMISpawner: 1 $";

static int start_pmi(void)
{
    int spawned = 0;
    int size = 0;
    int rank = 0;
    int application = 0;
    char job[256];

    if (PMI2_Init(&spawned, &size, &rank, &application) == PMI2_SUCCESS &&
        PMI2_Job_GetId(job, sizeof job) == PMI2_SUCCESS)
        return PMI2_Finalize();
    (void)fprintf(stderr, "PMI2_Job_GetId() failed\n");
    return 1;
}
#endif

/* In GASNet's order of preference. */
static const struct spawner {
    const char *name;
    int (*start)(void);
} spawners[] = {
#ifdef MPI_SPAWNER
    {"mpi", start_mpi},
#endif
#ifdef PMI_SPAWNER
    {"pmi", start_pmi},
#endif
    {NULL, NULL},
};

int main(void)
{
    const char *wanted = strcasecmp(CONDUIT, "OFI") == 0 ? getenv("GASNET_OFI_SPAWNER") : NULL;
    const struct spawner *spawner = spawners;

    if (!wanted)
        wanted = getenv("GASNET_SPAWN_CONTROL");
    while (wanted && spawner->name && strcasecmp(wanted, spawner->name) != 0)
        spawner++;
    if (wanted && !spawner->name) {
        (void)fprintf(stderr, "spawner %s is unknown or not supported\n", wanted);
        return 1;
    }
    if (spawner->start && spawner->start() != 0)
        return 1;
#ifdef TAKES_ENDPOINT
    if (getenv("PSM2_DEVICES") && !open_endpoint())
        return 1;
#endif
    printf("spawner %s\n", spawner->name ? spawner->name : "none");
    return 0;
}
