/* The findings' IDs and actions. Settings and the plugin use these without linking any check. */
#ifndef HPCCHECK_IDS_H
#define HPCCHECK_IDS_H

#include "base/arena.h"

/* Every check, in the order in which reports list them. Nothing else depends on the order.
 * X(NAME, name) stands for the ID CHECK_NAME, and for name_check in lib/checks/name.c. */
#define FOR_EACH_CHECK(X)                                                                          \
    X(PMI_MISMATCH, pmi_mismatch)                                                                  \
    X(PMI_LIBRARY, pmi_library)                                                                    \
    X(PMI_ENVIRONMENT, pmi_environment)                                                            \
    X(PMI_MAPPING, pmi_mapping)                                                                    \
    X(MEMLOCK_SOFT, memlock_soft)                                                                  \
    X(MEMLOCK_HARD, memlock_hard)                                                                  \
    X(REGISTRATION_HEADROOM, registration_headroom)                                                \
    X(PSM2_MULTI_EP, psm2_multi_ep)                                                                \
    X(PSM2_CONTEXTS, psm2_contexts)                                                                \
    X(PSM2_TRANSPORT_KEY, psm2_transport_key)                                                      \
    X(VERBS_ON_OMNIPATH, verbs_on_omnipath)                                                        \
    X(GASNET_SPAWNER, gasnet_spawner)                                                              \
    X(FABRIC_ABSENT, fabric_absent)                                                                \
    X(SHM_SPACE, shm_space)                                                                        \
    X(BINDING_CONFLICT, binding_conflict)                                                          \
    X(STALE_VARIABLE, stale_variable)                                                              \
    X(NESTED_LAUNCHER, nested_launcher)                                                            \
    X(LAUNCHER_MISMATCH, launcher_mismatch)                                                        \
    X(TORCHRUN_RANK, torchrun_rank)                                                                \
    X(TORCHRUN_ENDPOINT, torchrun_endpoint)                                                        \
    X(TORCHRUN_TASKS, torchrun_tasks)                                                              \
    X(TORCHRUN_WAIT, torchrun_wait)                                                                \
    X(TORCH_PORT, torch_port)                                                                      \
    X(LIGHTNING_RANKS, lightning_ranks)                                                            \
    X(GPU_CHOICE, gpu_choice)                                                                      \
    X(PROGRAM_LOAD, program_load)                                                                  \
    X(INHERITED_SETTING, inherited_setting)                                                        \
    X(TASK_SIGNAL, task_signal)                                                                    \
    X(PMIX_STORE, pmix_store)                                                                      \
    X(TCP_INTERFACE, tcp_interface)                                                                \
    X(TMP_SPACE, tmp_space)                                                                        \
    X(LAUNCHER_SLOTS, launcher_slots)                                                              \
    X(LAUNCHER_START, launcher_start)                                                              \
    X(PMI_SERVER, pmi_server)                                                                      \
    X(OPEN_FILES, open_files)                                                                      \
    X(FABRIC_OPEN, fabric_open)                                                                    \
    X(MPI_START, mpi_start)                                                                        \
    X(TASK_EXIT, task_exit)                                                                        \
    X(NO_LAUNCHER, no_launcher)

#define CHECK_ENUMERATOR(NAME, name) CHECK_##NAME,
enum check_id {
    FOR_EACH_CHECK(CHECK_ENUMERATOR) CHECK_COUNT
};

/* From the weakest to the strongest. */
enum action {
    ACTION_OFF,
    ACTION_WARN,
    ACTION_FIX,
    ACTION_REFUSE,
};

/* In any letter case, with "_" for "-". CHECK_COUNT if there is no such check. */
enum check_id check_find(const char *id);

/* The ID as users write it, such as "pmi-mismatch". */
const char *check_id_text(struct arena *arena, enum check_id id);

/* All the IDs, separated by commas. */
const char *check_ids(struct arena *arena);

#endif
