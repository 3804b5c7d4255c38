/* Preloaded, it shows what a command takes without waiting for the disk. */
#include <unistd.h>

int fsync(int fd)
{
    (void)fd;
    return 0;
}
