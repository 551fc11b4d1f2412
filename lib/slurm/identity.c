#include "slurm/identity.h"

#include "base/env.h"
#include "base/number.h"

struct step_identity step_identity_complete(struct step_identity from_spank, struct strings env)
{
    return (struct step_identity){
        .job = number32_or(env_get(env, "SLURM_JOB_ID"), from_spank.job),
        .id = from_spank.id,
        .uid = from_spank.uid,
        .tasks = number32_or(env_get(env, "SLURM_STEP_NUM_TASKS"), from_spank.tasks),
        .nodes = number32_or(env_get(env, "SLURM_STEP_NUM_NODES"), from_spank.nodes),
        .node_index = number32_or(env_get(env, "SLURM_NODEID"), from_spank.node_index),
        .user = env_value(env, "SLURM_JOB_USER"),
        .account = env_value(env, "SLURM_JOB_ACCOUNT"),
        .partition = env_value(env, "SLURM_JOB_PARTITION"),
        .node_name = env_value(env, "SLURMD_NODENAME"),
    };
}
