/* A stand-in for a program that holds GASNet: the same marks, the same imports, and the same choice
 * of spawner as 1.30, or with GASNET_EX as 2025.8. The PMI-2 client, libpsm2, Open MPI and MPICH
 * below it are real. Each rank prints its spawner, and on standard error the size of its job. */
#include <dlfcn.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef TAKES_ENDPOINT
#include "own_endpoint.h"
#endif
#ifdef PMI_SPAWNER
#include <slurm/pmi2.h>
#endif
#ifdef REAL_MPI
#include <mpi.h>
#else
int MPI_Init(int *argc, char ***argv);
int MPI_Init_thread(int *argc, char ***argv, int required, int *provided);
int MPI_Finalize(void);
#endif

#ifndef CONDUIT
#define CONDUIT "SMP"
#endif
#ifndef SMP_DEFAULT
#define SMP_DEFAULT "fork"
#endif

char conduit_mark[] = "$GASNetConduitName: " CONDUIT " $";
#ifdef SSH_SPAWNER
char ssh_mark[] = "$GASNetSSHSpawner: 1 $";
#endif
#ifdef GASNET_EX
char configure_mark[] = "$GASNetConfigureArgs: '--with-smp-spawner=" SMP_DEFAULT "' $";
#endif
#ifdef PROVIDERS
char providers_mark[] = "$GASNetOfiProvidersSupported: " PROVIDERS " $";
#endif

/* Each spawner returns the number of ranks, or 0 if it fails. */

#ifdef MPI_SPAWNER
char mpi_mark[] = "$GASNetMPISpawner: 1 $";

static void stop_mpi(void)
{
    MPI_Finalize();
}

static int start_mpi(void)
{
    int provided = 0;
    int size = 1;

#ifdef USES_MPI_ITSELF
    MPI_Initialized(&provided);
#endif
    if (!provided && (MPI_Init_thread(NULL, NULL, 0, &provided) || atexit(stop_mpi)))
        return 0;
#ifdef REAL_MPI
    MPI_Comm_size(MPI_COMM_WORLD, &size);
#endif
    return size;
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
        return PMI2_Finalize() == PMI2_SUCCESS ? size : 0;
    (void)fprintf(stderr, "PMI2_Job_GetId() failed\n");
    return 0;
}
#endif

struct spawner {
    const char *name;
    int (*start)(void);
};

/* In GASNet's order of preference. */
static const struct spawner spawners[] = {
#ifdef MPI_SPAWNER
    {"mpi", start_mpi},
#endif
#ifdef PMI_SPAWNER
    {"pmi", start_pmi},
#endif
    {NULL, NULL},
};

static int number_in(const char *text)
{
    return text ? (int)strtol(text, NULL, 10) : 0;
}

static int fork_ranks(int ranks)
{
    for (int rank = 1; rank < ranks; rank++) {
        if (fork() == 0)
            break;
        wait(NULL);
    }
    return ranks;
}

static int start_by_fork(void)
{
    const int ranks = number_in(getenv("GASNET_PSHM_NODES"));

    return fork_ranks(ranks > 0 ? ranks : 1);
}

/* Runs GASNET_CSPAWN_CMD, with the number of ranks for %N and a worker's command for %C. */
static void run_spawn_command(const char *pattern, const char *program, int ranks)
{
    char *command = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&command, &size);

    for (; stream && *pattern; pattern++) {
        if (pattern[0] != '%' || !pattern[1])
            (void)fputc(*pattern, stream);
        else if (*++pattern == 'N')
            (void)fprintf(stream, "%d", ranks);
        else
            (void)fprintf(stream, "/bin/sh -c \"env 'AMUDP_WORKER_ARGS=%d,' %s\"", ranks, program);
    }
    if (stream && fclose(stream) == 0)
        execl("/bin/sh", "sh", "-c", command, (char *)NULL);
    free(command);
}

static int start_udp(char **argv)
{
    const char *worker = getenv("AMUDP_WORKER_ARGS");
    const char *function = getenv("GASNET_SPAWNFN");
    const char *pattern = getenv("GASNET_CSPAWN_CMD");
    const int ranks = number_in(argv[1]);

    if (!worker)
        worker = getenv("AMUDP_SLAVE_ARGS");
    if (worker)
        return number_in(worker);
    if (ranks > 0 && function && function[0] == 'L')
        return fork_ranks(ranks);
    if (ranks > 0 && function && function[0] == 'C' && pattern)
        run_spawn_command(pattern, argv[0], ranks);
    (void)fprintf(stderr, "the master cannot start its ranks\n");
    return 0;
}

/* NULL if the one that is asked for is not compiled in. */
static const struct spawner *choose_spawner(void)
{
    static const struct spawner by_fork = {"fork", start_by_fork};
    const struct spawner *spawner = spawners;
    const char *wanted = NULL;

#ifdef GASNET_EX
    wanted = getenv("GASNET_" CONDUIT "_SPAWNER");
#endif
    if (strcmp(CONDUIT, "SMP") == 0 && strcasecmp(wanted ? wanted : SMP_DEFAULT, "fork") == 0)
        return &by_fork;
    if (!wanted && strcmp(CONDUIT, "MPI") != 0)
        wanted = getenv("GASNET_SPAWN_CONTROL");
    while (wanted && spawner->name && strcasecmp(wanted, spawner->name) != 0)
        spawner++;
    if (!spawner->name)
        (void)fprintf(stderr, "the spawner is unknown or not supported\n");
    return spawner->name ? spawner : NULL;
}

/* Only PSM2_DEVICES lets libpsm2 work without an adapter. */
static bool open_network(void)
{
#ifdef TAKES_ENDPOINT
    return !getenv("PSM2_DEVICES") || open_endpoint();
#elif defined(PROVIDERS)
    /* The ofi conduit reaches libpsm2 through libfabric, and does not import it. */
    const char *wanted = getenv("FI_PROVIDER");
    void *provider = dlopen("libprovider-psm2.so", RTLD_NOW);
    int (*start)(void) = NULL;

    if (!strstr(PROVIDERS, "psm2") || (wanted && strcmp(wanted, "psm2") != 0))
        return true;
    *(void **)&start = provider ? dlsym(provider, "stand_in_start") : NULL;
    return start && start() == 0;
#else
    return true;
#endif
}

int main(int argc, char **argv)
{
    const char *name = "none";
    int ranks = 0;

    (void)argc;
#ifdef USES_MPI_ITSELF
    MPI_Init(NULL, NULL);
#endif
    if (strcmp(CONDUIT, "UDP") == 0) {
        ranks = start_udp(argv);
    } else {
        const struct spawner *spawner = choose_spawner();
        if (!spawner)
            return 1;
        name = spawner->name;
        ranks = spawner->start();
    }
    if (ranks == 0 || !open_network())
        return 1;
    printf("spawner %s\n", name);
    (void)fprintf(stderr, "in a job of %d\n", ranks);
#ifdef USES_MPI_ITSELF
    MPI_Finalize();
#endif
    return 0;
}
