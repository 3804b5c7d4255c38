#include "plugins/native/naming/runtimes.h"

#include <profmux/sdk/alloc.h>
#include <profmux/sdk/text.h>

#include <fnmatch.h>

#define WRITE_A_MAP "Have the program's runtime list its code in /tmp/perf-PID.map."
#define KEEP_JIT_ON(variable)                                                                      \
    "Leave the backend option jit on, and let " variable " reach the process."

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
                          "Start node with --perf-basic-prof.",
                          "Node gives no lines inside a function, so all its cost stands on the "
                          "line where it begins."},
        [RUNTIME_DOTNET] = {KEEP_JIT_ON(DOTNET_MAP_VARIABLE "=3"),
                            "Start the program with " DOTNET_MAP_VARIABLE "=3.",
                            ".NET lists its compiled methods by name, without lines."},
        [RUNTIME_MONO] = {KEEP_JIT_ON("MONO_ENV_OPTIONS"), "Start mono with " MONO_MAP_OPTION ".",
                          "Mono lists its compiled methods by name, without lines."}};
    return &advice[runtime];
}
