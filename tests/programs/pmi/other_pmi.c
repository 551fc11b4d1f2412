/* A stand-in for a PMI library that is not Slurm's, such as Cray's or Flux's. It needs no server.
 * EXPORT is the symbol by which the real one is told apart. */
#include <slurm/pmi2.h>
#include <stdlib.h>

int EXPORT;

static int number_in(const char *variable)
{
    const char *value = getenv(variable);

    return value ? (int)strtol(value, NULL, 10) : 0;
}

int PMI2_Init(int *spawned, int *size, int *rank, int *appnum)
{
    *spawned = 0;
    *appnum = 0;
    *size = number_in("SLURM_STEP_NUM_TASKS");
    *rank = number_in("SLURM_PROCID");
    return PMI2_SUCCESS;
}

int PMI2_Info_GetJobAttr(const char name[], char value[], int valuelen, int *found)
{
    (void)name;
    (void)valuelen;
    value[0] = '\0';
    *found = 0;
    return PMI2_SUCCESS;
}

int PMI2_KVS_Fence(void)
{
    return PMI2_SUCCESS;
}

int PMI2_Finalize(void)
{
    return PMI2_SUCCESS;
}
