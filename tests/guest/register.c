/* register BYTES...: registers one buffer of each size in turn with the first adapter, and says
 * how that went. Fails if any did. */
#include <errno.h>
#include <infiniband/verbs.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

static int try_size(struct ibv_pd *domain, size_t size)
{
    void *buffer = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (buffer == MAP_FAILED) {
        perror("mmap");
        return 1;
    }

    struct ibv_mr *region = ibv_reg_mr(domain, buffer, size, IBV_ACCESS_LOCAL_WRITE);
    const int status = region == NULL;
    if (region) {
        printf("registered %zu\n", size);
        ibv_dereg_mr(region);
    } else {
        printf("ibv_reg_mr failed for %zu: %s\n", size, strerror(errno));
    }
    munmap(buffer, size);
    return status;
}

int main(int argc, char **argv)
{
    struct ibv_device **devices = ibv_get_device_list(NULL);
    struct ibv_context *context = devices && devices[0] ? ibv_open_device(devices[0]) : NULL;
    struct ibv_pd *domain = context ? ibv_alloc_pd(context) : NULL;
    int status = 0;

    if (!domain) {
        perror("no adapter");
        return 2;
    }
    for (int i = 1; i < argc; i++)
        status |= try_size(domain, strtoull(argv[i], NULL, 10));
    return status;
}
