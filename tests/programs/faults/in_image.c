/* For an image that holds nothing else: says whether its soft memlock limit is the hard one, and
 * how many descriptors it has of directories, which would lead out of the image. */
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>

int main(void)
{
    struct rlimit limit;
    struct stat status;
    int directories = 0;

    for (int fd = 0; fd < 1024; fd++)
        directories += fstat(fd, &status) == 0 && S_ISDIR(status.st_mode);
    getrlimit(RLIMIT_MEMLOCK, &limit);
    printf("soft limit %s, %d directories open\n",
           limit.rlim_cur == limit.rlim_max ? "raised" : "low", directories);
    return 0;
}
