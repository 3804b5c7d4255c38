#include "plugins/native/naming/runtimes.h"

#include <profmux/sdk/alloc.h>
#include <profmux/sdk/file.h>
#include <profmux/sdk/text.h>

#include <fnmatch.h>
#include <string.h>

#define MAX_OPTION_BYTES (16 << 20)
#define WRITE_A_MAP "Have the program's runtime list its code in /tmp/perf-PID.map."
#define KEEP_JIT_ON(variable)                                                                      \
    "Leave the backend option jit on, and let " variable " reach the process."
#define DOTNET_PRECOMPILED " Precompiled methods are listed only under DOTNET_ReadyToRun=0."

enum jit_runtime runtime_of_file(const char *path)
{
    static const struct {
        const char *pattern;
        enum jit_runtime runtime;
    } files[] = {{"libjvm.so", RUNTIME_JAVA},
                 {"node", RUNTIME_NODE},
                 {"nodejs", RUNTIME_NODE},
                 {"libnode.so*", RUNTIME_NODE},
                 {"libcoreclr.so", RUNTIME_DOTNET},
                 {"memfd:doublemapper*", RUNTIME_DOTNET},
                 {"mono", RUNTIME_MONO},
                 {"mono-sgen", RUNTIME_MONO},
                 {"mono-boehm", RUNTIME_MONO},
                 {"libmono*-2.0.so*", RUNTIME_MONO}};
    for (size_t i = 0; i < COUNT_OF(files); i++)
        if (!fnmatch(files[i].pattern, base_name(path), 0))
            return files[i].runtime;
    return RUNTIME_UNKNOWN;
}

bool lacks_frame_pointers(enum jit_runtime runtime, uint32_t pid)
{
    if (runtime != RUNTIME_JAVA)
        return false;
    AUTO_FREE char *command = xasprintf("/proc/%u/cmdline", pid);
    AUTO_FREE char *environment = xasprintf("/proc/%u/environ", pid);
    AUTO_BUF struct buf options = {0};
    return read_file(command, &options, MAX_OPTION_BYTES) &&
           read_file(environment, &options, MAX_OPTION_BYTES) && options.length &&
           !memmem(options.data, options.length, JAVA_FRAME_POINTERS, strlen(JAVA_FRAME_POINTERS));
}

const struct runtime_advice *runtime_advice(enum jit_runtime runtime)
{
    static const struct runtime_advice advice[] = {
        [RUNTIME_UNKNOWN] = {WRITE_A_MAP, WRITE_A_MAP,
                             "JIT code is named from a perf map, which has no lines."},
        [RUNTIME_JAVA] =
            {KEEP_JIT_ON("JAVA_TOOL_OPTIONS"),
             "On Java 17 or later, run \"jcmd PID Compiler.perfmap\" and profile again.",
             "Java's compiled methods are listed by name, without lines."},
        [RUNTIME_NODE] = {KEEP_JIT_ON("NODE_OPTIONS") " Or start node with --perf-basic-prof.",
                          "Start node with --perf-basic-prof --interpreted-frames-native-stack.",
                          "Node gives no lines inside a function, so all its cost stands on the "
                          "line where it begins."},
        [RUNTIME_DOTNET] = {KEEP_JIT_ON(DOTNET_MAP_VARIABLE "=3") DOTNET_PRECOMPILED,
                            "Start the program with " DOTNET_MAP_VARIABLE "=3." DOTNET_PRECOMPILED,
                            ".NET lists its compiled methods by name, without lines."},
        [RUNTIME_MONO] = {KEEP_JIT_ON("MONO_ENV_OPTIONS"), "Start mono with " MONO_MAP_OPTION ".",
                          "Mono lists its compiled methods by name, without lines."}};
    return &advice[runtime];
}
