/* dead_fs DIRECTORY DEVICE_FD killable|unkillable: mounts a FUSE file system that never answers.
 *
 * If it leaves requests unread, SIGKILL frees a process that waits for it, as on a hard NFS mount.
 * If it reads them, only the end of this program does. */
#include <linux/fuse.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <unistd.h>

enum {
    LONGEST_LIFE_SECONDS = 120
};

int main(int argc, char **argv)
{
    static union {
        struct fuse_in_header header;
        char bytes[4 * FUSE_MIN_READ_BUFFER];
    } request;
    char options[128];

    if (argc != 4)
        return 2;

    const int device = (int)strtol(argv[2], NULL, 10);
    (void)snprintf(options, sizeof options, "fd=%d,rootmode=40000,user_id=0,group_id=0,allow_other",
                   device);
    alarm(LONGEST_LIFE_SECONDS);
    if (mount("dead", argv[1], "fuse", MS_NOSUID | MS_NODEV, options) != 0) {
        perror("mount");
        return 1;
    }
    while (read(device, &request, sizeof request) > 0) {
        if (request.header.opcode != FUSE_INIT)
            continue;
        const struct {
            struct fuse_out_header header;
            struct fuse_init_out init;
        } reply = {{.len = sizeof reply, .unique = request.header.unique},
                   {.major = FUSE_KERNEL_VERSION, .minor = FUSE_KERNEL_MINOR_VERSION}};
        if (write(device, &reply, sizeof reply) < 0)
            return 1;
        puts("mounted");
        (void)fflush(stdout);
        if (strcmp(argv[3], "killable") == 0)
            pause();
    }
    return 1;
}
