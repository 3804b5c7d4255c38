/* Threads that take their names early and late in their work. */
#include "tests/workloads/burn.h"

#include <pthread.h>

static void *early(void *unused)
{
    pthread_setname_np(pthread_self(), "named-early");
    BURN(0.04);
    return unused;
}

static void *late(void *unused)
{
    BURN(0.06);
    pthread_setname_np(pthread_self(), "named-late");
    BURN(0.01);
    return unused;
}

int main(void)
{
    pthread_t threads[2];
    pthread_create(&threads[0], NULL, early, NULL);
    pthread_create(&threads[1], NULL, late, NULL);
    pthread_join(threads[0], NULL);
    pthread_join(threads[1], NULL);
    return 0;
}
