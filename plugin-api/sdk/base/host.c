#include <profmux/sdk/host.h>

#include <profmux/sdk/file.h>
#include <profmux/sdk/text.h>

#include <pwd.h>
#include <sched.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/utsname.h>
#include <unistd.h>

const char *host_name(void)
{
    static struct utsname names;
    if (!*names.nodename)
        uname(&names);
    return names.nodename;
}

/* Reads only as far as the first CPU: the whole file takes long on a large machine. */
static char *cpu_field(const char *name)
{
    FILE *file = fopen("/proc/cpuinfo", "re");
    char line[256], *found = NULL;
    while (file && !found && fgets(line, sizeof line, file) && *line != '\n') {
        char *value = line;
        if (same(trim(strsep(&value, ":")), name) && value)
            found = xstrdup(trim(value));
    }
    if (file)
        fclose(file);
    return found;
}

const char *cpu_model(void)
{
    static const char *model;
    static const char *const fields[] = {"model name", "cpu", "CPU part", "uarch"};
    for (size_t i = 0; !model && i < COUNT_OF(fields); i++)
        model = cpu_field(fields[i]);
    return model;
}

const char *cpu_maker(void)
{
    static const char *vendor;
    if (!vendor)
        vendor = cpu_field("vendor_id");
    if (same(vendor, "AuthenticAMD"))
        return "amd";
    if (same(vendor, "GenuineIntel"))
        return "intel";
    if (vendor)
        return vendor;
    struct utsname names;
    uname(&names);
    if (starts_with(names.machine, "aarch64") || starts_with(names.machine, "arm"))
        return "arm";
    return starts_with(names.machine, "ppc") ? "ibm" : "unknown";
}

const char *home_dir(void)
{
    static const char *home;
    const struct passwd *user = home || env_text("HOME") ? NULL : getpwuid(geteuid());
    if (user && is_dir(user->pw_dir))
        home = xstrdup(user->pw_dir);
    return home ? home : env_text("HOME");
}

static char *read_process_file(pid_t pid, const char *name)
{
    static bool ours;
    ours = ours || proc_is_ours();
    return ours ? read_small_file("/proc/%d/%s", (int)pid, name) : NULL;
}

bool read_process_stat(pid_t pid, struct process_stat *stat)
{
    AUTO_FREE char *text = read_process_file(pid, "stat");
    const char *name_end = text ? strrchr(text, ')') : NULL;
    return name_end && sscanf(name_end,
                              ") %c %d %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s "
                              "%*s %*s %*s %*s %*s %llu",
                              &stat->state, &stat->parent, &stat->started) == 3;
}

double process_memory_bytes(pid_t pid)
{
    AUTO_FREE char *text = read_process_file(pid, "statm");
    double resident, mapped;
    if (!text || sscanf(text, "%*s %lf %lf", &resident, &mapped) != 2)
        return 0;
    return (resident - mapped) * (double)sysconf(_SC_PAGESIZE);
}

double machine_memory_bytes(void)
{
    return (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
}

/* The kernel's struct pidfd_info, which only recent headers have. */
struct pidfd_report {
    uint64_t mask, cgroup;
    uint32_t ids[11];
    int32_t status;
};
#define PIDFD_GET_REPORT _IOWR(0xFF, 11, struct pidfd_report)
#define PIDFD_WANT_EXIT (1U << 3)

bool read_exit_status(int pidfd, int *status)
{
    struct pidfd_report report = {.mask = PIDFD_WANT_EXIT};
    bool known = !ioctl(pidfd, PIDFD_GET_REPORT, &report) && (report.mask & PIDFD_WANT_EXIT);
    *status = report.status;
    return known;
}

bool pin_to_cpus(const char *list)
{
    static bool chosen[MAX_CPUS];
    static cpu_set_t cpus[MAX_CPUS / CPU_SETSIZE];
    parse_cpu_list(list, chosen, MAX_CPUS);
    for (size_t cpu = 0; cpu < MAX_CPUS; cpu++)
        if (chosen[cpu])
            CPU_SET_S(cpu, sizeof cpus, cpus);
    return !sched_setaffinity(0, sizeof cpus, cpus);
}
