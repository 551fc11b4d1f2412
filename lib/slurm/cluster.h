/* What this cluster's Slurm offers, read from its files. No daemon is asked. */
#ifndef HPCCHECK_CLUSTER_H
#define HPCCHECK_CLUSTER_H

#include <sys/types.h>

#include "base/text.h"
#include "program/pmi_client.h"
#include "slurm/plugstack.h"

struct cluster {
    /* slurm.conf was read whole. Otherwise a setting that is NULL here is unknown. */
    bool configured;
    /* A part of it that exists and could not be read, or NULL. */
    const char *unread;
    const char *mpi_default;
    /* SlurmUser, or NULL. */
    const char *slurm_user;
    /* Where a job that names no partition goes; NULL if that is not known. */
    const char *default_partition;
    /* The site's TaskProlog, or NULL. */
    const char *task_prolog;
    /* KillOnBadExit and WaitTime, or NULL. */
    const char *kill_on_bad_exit, *wait_time;
    struct plugstack plugstack;
    struct strings plugin_directories;
    /* Some plugin directory was read, so a type that is not listed is not installed. */
    bool types_known;
    /* The PMI types that are installed and would load. */
    struct strings types;
    /* The file for lack of which an installed pmix plugin would not load; or NULL. */
    const char *missing_pmix_library;
};

/* `conf` is SLURM_CONF or NULL. `plugin_directory` is Slurm's built-in one, or NULL. */
struct cluster *cluster_read(struct arena *arena, const char *conf, const char *plugin_directory);

/* The name of an installed type in the set of PMI_BIT()s; NULL if there is none. */
const char *cluster_type_for(const struct cluster *cluster, unsigned types);

/* The uid of SlurmUser; root's if there is no such user. */
uid_t cluster_slurm_uid(const struct cluster *cluster);

/* Where Slurm's own PMI libraries may be. */
struct strings cluster_library_directories(struct arena *arena, const struct cluster *cluster);

#endif
