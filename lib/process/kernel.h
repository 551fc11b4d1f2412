/* Linux interfaces that are newer than the headers of some systems that we build on. A kernel that
 * lacks one fails the call. */
#ifndef HPCCHECK_PROCESS_KERNEL_H
#define HPCCHECK_PROCESS_KERNEL_H

#include <stdint.h>
#include <sys/ioctl.h>

enum {
    /* System calls from 424 on have the same number on every architecture that Slurm runs on. */
    KERNEL_PIDFD_SEND_SIGNAL = 424,
    KERNEL_PIDFD_OPEN = 434,
    KERNEL_OPENAT2 = 437,
    KERNEL_CLONE_PIDFD = 0x1000,
    KERNEL_RESOLVE_IN_ROOT = 0x10,
    KERNEL_PIDFD_INFO_EXIT = 1 << 3,
};

/* struct open_how, of Linux 5.6. */
struct kernel_open_how {
    uint64_t flags;
    uint64_t mode;
    uint64_t resolve;
};

/* struct pidfd_info, which has had the exit status since Linux 6.15. */
struct kernel_pidfd_info {
    uint64_t mask;
    uint64_t cgroup;
    uint32_t ids[11];
    int32_t wait_status;
};

#define KERNEL_PIDFD_GET_INFO _IOWR(0xFF, 11, struct kernel_pidfd_info)

#endif
