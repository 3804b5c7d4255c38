/* This host, its user and its processes. The texts last for good. */
#ifndef PROFMUX_SDK_HOST_H
#define PROFMUX_SDK_HOST_H

#include <stdbool.h>
#include <sys/types.h>

const char *host_name(void);
const char *cpu_model(void); /* NULL if unknown */
const char *cpu_maker(void); /* "amd", "intel", "arm", "ibm", or what the CPU says */
const char *home_dir(void);  /* NULL if there is none */

struct process_stat {
    char state;
    pid_t parent;
    unsigned long long started;
};
bool read_process_stat(pid_t pid, struct process_stat *stat);
/* How another's child ended, as wait(2) tells it. False before Linux 6.15. */
bool read_exit_status(int pidfd, int *status);
bool pin_to_cpus(const char *list); /* the calling thread, to a list like "0-3,8" */
/* What it has in RAM of its own, without mapped files; 0 if unknown. */
double process_memory_bytes(pid_t pid);
double machine_memory_bytes(void);

#endif
