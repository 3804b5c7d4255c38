/* Where we are: this executable, this host, this user. The texts last for good. */
#ifndef CORE_BASE_MACHINE_H
#define CORE_BASE_MACHINE_H

#include <stdbool.h>
#include <sys/types.h>

const char *executable_path(void);
/* These two follow the executable when its tree is moved, or has not been installed. */
const char *own_plugin_dir(void);
const char *system_config_dir(void);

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
/* What it has in RAM of its own, without mapped files; 0 if unknown. */
double process_memory_bytes(pid_t pid);
double machine_memory_bytes(void);

#endif
