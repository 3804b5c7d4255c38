/* Four threads compute, and send each result while they hold a lock. */
#include <pthread.h>
#include <unistd.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static volatile unsigned long sent;

__attribute__((noinline)) static unsigned long compute(unsigned long value)
{
    for (int i = 0; i < 200000; i++)
        value = value * 6364136223846793005UL + (value >> 7);
    return value;
}

__attribute__((noinline)) static void send_result(unsigned long value)
{
    pthread_mutex_lock(&lock);
    usleep(1000); /* stands for a slow network */
    pthread_mutex_unlock(&lock);
    sent = value;
}

static void *work(void *unused)
{
    for (unsigned long task = 1; task <= 200; task++)
        send_result(compute(task));
    return unused;
}

int main(void)
{
    pthread_t threads[4];
    for (int i = 0; i < 4; i++)
        pthread_create(&threads[i], NULL, work, NULL);
    for (int i = 0; i < 4; i++)
        pthread_join(threads[i], NULL);
    return 0;
}
