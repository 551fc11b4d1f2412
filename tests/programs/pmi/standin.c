/* A stand-in for the MPI libraries that no package offers. It has just what hello.c calls, and
 * finds its rank through a real PMI client: CLIENT_PMI1, CLIENT_PMI2, CLIENT_PMIX, or none.
 * MARK is a string, and EXPORT a symbol, by which the real library is told apart. */
#include <stdio.h>
#include <stdlib.h>

#ifdef MARK
const char standin_mark[] = MARK;
#endif
#ifdef EXPORT
int EXPORT;
#endif

int MPI_Init(const int *argc, char ***argv);
int MPI_Comm_rank(int world, int *answer);
int MPI_Comm_size(int world, int *answer);
int MPI_Barrier(int world);
int MPI_Finalize(void);

static int rank = 0;
static int size = 1;

#if defined(CLIENT_PMI1)
#include <slurm/pmi.h>

static int join(void)
{
    int spawned = 0;

    return PMI_Init(&spawned) || PMI_Get_rank(&rank) || PMI_Get_size(&size);
}
#define leave() PMI_Finalize()

#elif defined(CLIENT_PMI2)
#include <slurm/pmi2.h>

/* As MVAPICH2 does, it needs the process map. STANDIN_SHOW_MAP has rank 0 print it. */
static int join(void)
{
    char map[PMI2_MAX_VALLEN + 1] = "";
    int ignored = 0;
    int status = PMI2_Init(&ignored, &size, &rank, &ignored);

    if (status || size == 1)
        return status;
    status = PMI2_Info_GetJobAttr("PMI_process_mapping", map, PMI2_MAX_VALLEN, &ignored);
    if (rank == 0 && getenv("STANDIN_SHOW_MAP"))
        printf("map %d %s\n", status, map);
    (void)fflush(stdout);
    /* A task that ended early would end the step before rank 0 had printed. */
    return PMI2_KVS_Fence() || status;
}
#define leave() PMI2_Finalize()

#elif defined(CLIENT_PMIX)
#include <pmix.h>

static int join(void)
{
    pmix_proc_t self;
    pmix_value_t *value = NULL;

    if (PMIx_Init(&self, NULL, 0) != PMIX_SUCCESS)
        return 1;
    rank = (int)self.rank;
    self.rank = PMIX_RANK_WILDCARD;
    if (PMIx_Get(&self, PMIX_JOB_SIZE, NULL, 0, &value) != PMIX_SUCCESS)
        return 1;
    size = (int)value->data.uint32;
    return 0;
}
#define leave() PMIx_Finalize(NULL, 0)

#else
#define join() 0
#define leave() 0
#endif

int MPI_Init(const int *argc, char ***argv)
{
    (void)argc;
    (void)argv;
    if (join() != 0)
        exit(EXIT_FAILURE);
    return 0;
}

int MPI_Comm_rank(int world, int *answer)
{
    (void)world;
    *answer = rank;
    return 0;
}

int MPI_Comm_size(int world, int *answer)
{
    (void)world;
    *answer = size;
    return 0;
}

int MPI_Barrier(int world)
{
    (void)world;
    return 0;
}

int MPI_Finalize(void)
{
    return leave();
}
