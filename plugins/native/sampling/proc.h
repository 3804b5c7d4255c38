/* What /proc tells of a process or a thread. */
#ifndef NATIVE_SAMPLING_PROC_H
#define NATIVE_SAMPLING_PROC_H

#include "plugins/native/sampling/sample.h"

#include <time.h>

#define TASK_NAME_SIZE 16

struct task_stat {
    char name[TASK_NAME_SIZE];
    char state;
    double cpu_sec, system_sec; /* to a clock tick */
    double started_at;          /* since the epoch */
};

struct schedstat {
    double cpu_sec, queue_sec; /* up to the thread's last switch, or a tick of the scheduler */
    uint64_t turns;            /* how often it got a CPU; 0 where the kernel does not count */
};

double clock_seconds(clockid_t clock);
double epoch_seconds(void);
/* Reads a thread's file of at most `size` - 1 bytes into `text`; false if the thread is gone. */
bool proc_read(uint32_t tid, const char *file, char *text, size_t size);
bool proc_stat(uint32_t tid, struct task_stat *stat);
bool proc_schedstat(uint32_t tid, struct schedstat *times);
char *proc_command(uint32_t pid);         /* as it would be typed, or NULL; yours to free */
double proc_system_seconds(uint32_t pid); /* with the children it waited for; NaN if it is gone */
/* The last number on that line of the status file. */
uint64_t proc_status_number(uint32_t tid, const char *key, uint64_t otherwise);
bool proc_catches_signal(uint32_t tid, int signal); /* it has a handler for it */
int proc_only_epoll_descriptor(uint32_t tid);       /* -1 if it has none, or several */
/* The ids of the threads, and then 0; yours to free. */
uint32_t *proc_threads(uint32_t pid);
uint32_t proc_other_thread(uint32_t pid); /* one that is not the first; or 0 */
bool proc_is_running(uint32_t pid);       /* it has a thread that has not ended */
typedef void region_handler(void *data, const struct region *region);
/* Calls `found` for each executable region, perhaps twice. False if no thread could tell them. */
bool proc_regions(uint32_t pid, region_handler *found, void *data);
/* Fails unless /proc numbers processes as we do. */
int proc_check_namespace(void);
/* A number in /proc/sys/kernel. */
long kernel_setting(const char *name, long otherwise);

#endif
