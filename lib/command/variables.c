#include "command/variables.h"

#include <string.h>

/* In these lists, a name that ends in "*" stands for all that start so. */

static const char gpus[] =
    "CUDA_VISIBLE_DEVICES NVIDIA_VISIBLE_DEVICES HIP_VISIBLE_DEVICES ROCR_VISIBLE_DEVICES "
    "GPU_DEVICE_ORDINAL ZE_AFFINITY_MASK ONEAPI_DEVICE_SELECTOR OMP_DEFAULT_DEVICE ACC_DEVICE_NUM";

static const char adapters_and_cpus[] =
    "UCX_NET_DEVICES MV2_IBA_HCA MVP_IBA_HCA NCCL_IB_HCA HFI_UNIT PSM3_NIC FI_VERBS_IFACE "
    "FI_CXI_DEVICE_NAME OMPI_MCA_btl_openib_if_include "
    "OMP_PLACES GOMP_CPU_AFFINITY KMP_AFFINITY";

static const char loading[] = "PATH LD_* GLIBC_TUNABLES";

static const char shells[] =
    "_ BASH* CDPATH COMP_* COMPREPLY CHILD_MAX COLUMNS DIRSTACK ENV EPOCH* EUID EXECIGNORE "
    "FUNCNAME FUNCNEST GLOBIGNORE GLOBSORT GROUPS HIST* HOSTNAME HOSTTYPE IFS LINENO LINES "
    "MACHTYPE MAIL* OLDPWD OPTARG OPTERR OPTIND OSTYPE PIPESTATUS POSIXLY_CORRECT POSIX_PEDANTIC "
    "PPID PS0 PS1 PS2 PS3 PS4 PWD RANDOM SECONDS SHELL SHELLOPTS SHLVL SRANDOM SSH_CLIENT "
    "SSH2_CLIENT TERM TMOUT UID";

static const char by_task[] = "SLURM* PMI* BASHPID EPOCH* HOSTNAME PPID RANDOM SECONDS SRANDOM";

/* Of Slurm's, those that describe the job, the step, or the resources of every node. */
static const char of_job[] =
    "SLURM_ARRAY_* SLURM_JOB_* SLURM_JOBID SLURM_SUBMIT_* SLURM_NTASKS* SLURM_NPROCS SLURM_NNODES "
    "SLURM_STEP_NUM_* SLURM_STEP_ID SLURM_STEPID SLURM_CPUS_* SLURM_GPUS*";

static const char start[] = "SLURM* PMI* FLUX_* OPAL_* HOME PYTHON*";

static bool is_listed(const char *name, const char *list)
{
    while (*list) {
        const size_t length = strcspn(list, " *");
        if (strncmp(name, list, length) == 0 && (list[length] == '*' || name[length] == '\0'))
            return true;
        list += length + strspn(list + length, " *");
    }
    return false;
}

bool variable_places_task(const char *name)
{
    return is_listed(name, gpus) || is_listed(name, adapters_and_cpus);
}

const char *variable_first_beyond_gpu(struct strings names)
{
    for (size_t i = 0; i < names.count; i++)
        if (!is_listed(names.items[i], gpus))
            return names.items[i];
    return NULL;
}

bool variable_steers_loading(const char *name)
{
    return is_listed(name, loading);
}

bool variable_is_shells(const char *name)
{
    return is_listed(name, shells);
}

bool variable_describes_job(const char *name)
{
    return is_listed(name, of_job);
}

bool variable_differs_by_task(const char *name)
{
    return variable_places_task(name) ||
           (is_listed(name, by_task) && !variable_describes_job(name));
}

bool variable_affects_start(const char *name)
{
    return is_listed(name, start);
}
