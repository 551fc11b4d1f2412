/* hello.c in OpenSHMEM. */
#include <stdio.h>

/* Not every distribution has shmem.h. */
void shmem_init(void);
void shmem_finalize(void);
int shmem_my_pe(void);
int shmem_n_pes(void);

int main(void)
{
    shmem_init();
    printf("rank %d of %d\n", shmem_my_pe(), shmem_n_pes());
    (void)fflush(stdout);
    shmem_finalize();
    return 0;
}
