#include "checks/check.h"

/* IDs never change once released. hpccheck-findings(7) is made from these rows. */
const struct check checks[CHECK_COUNT] = {
    [CHECK_PMI_MISMATCH] =
        {
            "pmi-mismatch",
            check_pmi_mismatch,
            .summary = "The runtime cannot speak the step's PMI type.",
            .when =
                "The program's MPI, or GASNet's PMI spawner, has no client for the type that --mpi "
                "or MpiDefault chose. Its tasks would abort, or each run alone as rank 0 of 1 and "
                "exit 0. Also: MPI and non-MPI ranks are mixed in --multi-prog, or env -i hides "
                "the "
                "PMI server.",
            .action =
                "Refuses if the step has several tasks and the executable itself calls an MPI "
                "initialiser; GASNet's PMI-2 spawner is refused with one task too. Warns if only "
                "a library or Python code does, if a stripped static program hides it, or if you "
                "asked for --mpi=none and would get separate tasks.",
            .cure = "Run the command that the message gives, which names a type installed here.",
            .evidence =
                "Real Open MPI, MPICH and MVAPICH. Stand-ins for MVAPICH2, Open MPI 6, Open MPI "
                "with Slurm's PMI, and GASNet.",
        },
    [CHECK_PMI_LIBRARY] =
        {
            "pmi-library",
            check_pmi_library,
            .summary = "Intel MPI's PMI library does not fit the step.",
            .when =
                "I_MPI_PMI_LIBRARY is unset, missing or of the wrong protocol for the PMI type; "
                "I_MPI_PMI contradicts it; or a node has one task while another has three or more, "
                "which Intel MPI's PMI-1 code cannot start. Also: Intel MPI before 2019 would use "
                "Slurm's libpmi with DAPL.",
            .action =
                "Fixes the variables. Refuses if no library on the node fits. Separate tasks that "
                "you asked for with --mpi=none stay separate. Warns of the DAPL case.",
            .cure = "Use --mpi=pmi2, or ask the admins to install Slurm's PMI client libraries.",
            .evidence = "Real Intel MPI 2021. A stand-in for versions before 2019.",
        },
    [CHECK_PMI_ENVIRONMENT] =
        {
            "pmi-environment",
            check_pmi_environment,
            .summary = "A variable breaks a launch that would otherwise work.",
            .when =
                "MPIR_CVAR_PMI_VERSION or MVP_PMI_VERSION selects a protocol that fails under "
                "pmi2; "
                "a lone task of Open MPI 4 or older, or of a recent MPICH, would abort for want of "
                "its PMI type; or a recent MPICH's mpirun would pass PMIx's variables to its "
                "ranks.",
            .action = "Fixes it by unsetting the variables. For a lone Open MPI task that is "
                      "SLURM_STEP_ID.",
            .cure = "Unset the variable, or use the PMI type that the message names.",
            .evidence = "Real Open MPI, MPICH and MVAPICH.",
        },
    [CHECK_PMI_MAPPING] =
        {
            "pmi-mapping",
            check_pmi_mapping,
            .summary = "Slurm's PMI-2 process map would be too long or wrong.",
            .when = "The map passes 1023 bytes, as a cyclic one does from 127 tasks on each of two "
                    "nodes; or Slurm before 24.05 reports each task of an arbitrary layout on a "
                    "node of "
                    "its own.",
            .action =
                "Refuses a map that is too long for MVAPICH2, which dies of it. Otherwise warns.",
            .cure = "Use --distribution=block.",
            .evidence = "Maps from real Slurm and its client library. A stand-in for MVAPICH2.",
        },
    [CHECK_MEMLOCK_SOFT] =
        {
            "memlock-soft",
            check_memlock_soft,
            .any_program = true,
            .summary = "The soft memlock limit is below the hard one on an RDMA node.",
            .when = "The node has an active RDMA port, and the task's soft limit, often copied "
                    "from the "
                    "submit host, is below its hard limit.",
            .action =
                "Raises the soft limit for any program, and says so only for a known parallel "
                "runtime. Under an explicit --propagate it warns instead.",
            .cure = "Admins: set PropagateResourceLimitsExcept=MEMLOCK in slurm.conf.",
            .evidence = "Real verbs (Soft-RoCE), with a verbs program and with Open MPI over UCX.",
        },
    [CHECK_MEMLOCK_HARD] =
        {
            "memlock-hard",
            check_memlock_hard,
            .any_program = true,
            .summary = "The hard memlock limit is too low to register memory.",
            .when =
                "The hard limit is below memlock_min, the step has several nodes, this one has an "
                "active port, and the runtime will use it. Root is exempt.",
            .action =
                "Refuses at 64 KiB or less on InfiniBand or Omni-Path, or when the job forces a "
                "verbs transport without on-demand paging. Otherwise warns. With "
                "memlock_raise_hard=yes it lifts the limit instead, for any program.",
            .cure =
                "Admins: set LimitMEMLOCK=infinity in slurmd's systemd unit, and restart slurmd.",
            .evidence =
                "Real verbs (Soft-RoCE). Constructed sysfs trees for InfiniBand and Omni-Path.",
        },
    [CHECK_REGISTRATION_HEADROOM] =
        {
            "registration-headroom",
            check_registration_headroom,
            .summary = "Much of the step's memory cannot be registered.",
            .when = "In a step that uses RDMA between nodes, the memlock limit or the MTT of an "
                    "mlx4 or "
                    "mthca adapter covers under 75% of the step's memory on this node. Also: "
                    "GASNET_PHYSMEM_MAX promises ibv-conduit more than can be registered.",
            .action = "Warns. Refuses if the MTT leaves a task less than memlock_min.",
            .cure =
                "Admins: set the module option that the message computes for this node, or lift "
                "slurmd's LimitMEMLOCK.",
            .evidence = "MTT exhaustion rests on the drivers' source alone, and is tested on "
                        "constructed sysfs trees. The memlock part was seen on real verbs.",
        },
    [CHECK_PSM2_MULTI_EP] =
        {
            "psm2-multi-ep",
            check_psm2_multi_ep,
            .summary = "Two users of PSM2 share a process, and multi-endpoint is off.",
            .when =
                "The MPI runs on PSM2, the program or its GASNet opens an endpoint too, and "
                "PSM2_MULTI_EP is unset or has a value, such as true, that libpsm2 reads as no.",
            .action =
                "Sets PSM2_MULTI_EP=1. Refuses if libpsm2 is too old, if contexts would then run "
                "out, or if you set it to 0.",
            .cure = "Set PSM2_MULTI_EP=1, with no more tasks on a node than half its contexts.",
            .evidence = "Real libpsm2 and Open MPI, without an adapter.",
        },
    [CHECK_PSM2_CONTEXTS] =
        {
            "psm2-contexts",
            check_psm2_contexts,
            .summary = "The node has too few PSM2 hardware contexts.",
            .when = "Tasks x endpoints x rails, less what context sharing saves, exceed the "
                    "contexts of "
                    "the hfi1 units in use.",
            .action = "Excludes Open MPI's ofi BTL where that frees enough, and otherwise refuses. "
                      "Warns if enough exist but other processes hold them.",
            .cure = "Use the task count that the message gives, or allow context sharing.",
            .evidence = "The source of libpsm2 and hfi1 alone; tested on constructed sysfs trees.",
        },
    [CHECK_PSM2_TRANSPORT_KEY] =
        {
            "psm2-transport-key",
            check_psm2_transport_key,
            .summary = "Open MPI 5 on PSM2 has no job key.",
            .when =
                "Its psm2 MTL will be used, and neither the job nor Slurm (from 24.11.1) has set "
                "OMPI_MCA_orte_precondition_transports.",
            .action = "Sets a key that is the same on all nodes and different for each step.",
            .cure = "Set the variable, or upgrade Slurm.",
            .evidence = "The source of Open MPI and Slurm; tested with a stand-in.",
        },
    [CHECK_VERBS_ON_OMNIPATH] =
        {
            "verbs-on-omnipath",
            check_verbs_on_omnipath,
            .summary = "A verbs transport would run on Omni-Path.",
            .when =
                "The only active adapters are hfi1, and the runtime will use UCX, another verbs "
                "transport or GASNet's ibv conduit.",
            .action = "Warns.",
            .cure = "Choose PSM2 or libfabric, as the message shows for this runtime.",
            .evidence =
                "Users' reports and GASNet's documentation; tested on constructed sysfs trees.",
        },
    [CHECK_GASNET_SPAWNER] =
        {
            "gasnet-spawner",
            check_gasnet_spawner,
            .summary = "GASNet's conduit or spawner cannot start this way.",
            .when =
                "srun starts the udp conduit directly, or the smp conduit as several tasks; the "
                "chosen spawner is not compiled in or is ssh; or the psm conduit's MPI spawner "
                "would give the endpoint to Open MPI.",
            .action = "Selects a spawner that works in this step, where the one asked for cannot. "
                      "Otherwise refuses.",
            .cure = "Usually GASNET_SPAWN_CONTROL=pmi with --mpi=pmi2; the message gives the rest.",
            .evidence = "Stand-ins that carry GASNet's marks and imports.",
        },
    [CHECK_FABRIC_ABSENT] =
        {
            "fabric-absent",
            check_fabric_absent,
            .summary = "The job demands a fabric or device that this node lacks.",
            .when = "Nothing that I_MPI_FABRICS, I_MPI_OFI_PROVIDER, FI_PROVIDER, UCX_TLS, "
                    "UCX_NET_DEVICES, NCCL_SOCKET_IFNAME or NCCL_IB_HCA names is present and up, "
                    "by that library's own matching rules. Also: Cray MPICH has GPU support on "
                    "without its transport library.",
            .action =
                "Refuses, naming the node, if there is provably no fallback. Otherwise warns, as "
                "it always does for NCCL and Cray.",
            .cure = "Change the variable, or keep the step off that node.",
            .evidence =
                "Real UCX and libfabric. Stand-ins for Intel MPI before 2019, NCCL and Cray.",
        },
    [CHECK_SHM_SPACE] =
        {
            "shm-space",
            check_shm_space,
            .summary = "/dev/shm is nearly full.",
            .when =
                "It is 90% full before a parallel program starts, or 75% full just after a task "
                "has died of SIGBUS.",
            .action = "Warns before; explains after. Nothing is ever deleted.",
            .cure = "Remove leftover files, use smaller shared windows, or have /dev/shm enlarged.",
            .evidence = "Real MPICH on a 64 MiB /dev/shm.",
        },
    [CHECK_BINDING_CONFLICT] =
        {
            "binding-conflict",
            check_binding_conflict,
            .summary = "Pinning or thread settings work against each other.",
            .when =
                "MVAPICH2's affinity is on while Slurm binds too, or off while its binding "
                "variables are set; or an OpenMP program has more threads than its task has CPUs.",
            .action = "Warns.",
            .cure = "Let one of them bind, and give srun --cpus-per-task.",
            .evidence = "A real OpenMP program. A stand-in for MVAPICH2.",
        },
    [CHECK_STALE_VARIABLE] =
        {
            "stale-variable",
            check_stale_variable,
            .summary = "A variable is set that this runtime version ignores.",
            .when =
                "DAPL-era settings for Intel MPI 2019 or later, MVAPICH2's binding variables for a "
                "later MVAPICH, or GASNET_PSM_SPAWNER under srun.",
            .action = "Warns.",
            .cure = "Unset it, and use the replacement that the message names.",
            .evidence = "Real Intel MPI 2021 and MVAPICH 4.1. A stand-in for GASNet.",
        },
    [CHECK_NESTED_LAUNCHER] =
        {
            "nested-launcher",
            check_nested_launcher,
            .any_program = true,
            .summary = "srun starts several copies of mpirun.",
            .when = "The command is mpirun, mpiexec or their like, and the step has several tasks.",
            .action = "Warns.",
            .cure =
                "Give srun the program itself, or run mpirun from the batch script without srun.",
            .evidence = "Real Open MPI and MPICH.",
        },
};
