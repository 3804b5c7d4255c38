/* The runtimes that compile code while they run, and what a user must know of each. */
#ifndef NATIVE_NAMING_RUNTIMES_H
#define NATIVE_NAMING_RUNTIMES_H

#include <stdbool.h>
#include <stdint.h>

#define JAVA_FRAME_POINTERS "-XX:+PreserveFramePointer"
#define MONO_MAP_OPTION "--jitmap"
#define DOTNET_MAP_VARIABLE "DOTNET_PerfMapEnabled"

enum jit_runtime { RUNTIME_UNKNOWN, RUNTIME_JAVA, RUNTIME_NODE, RUNTIME_DOTNET, RUNTIME_MONO };

/* The runtime whose compiler is in that file. */
enum jit_runtime runtime_of_file(const char *path);

/* Whether the process is a JVM whose compiled methods lack them, as far as its options tell. */
bool lacks_frame_pointers(enum jit_runtime runtime, uint32_t pid);

/* Whole sentences, for notes. */
struct runtime_advice {
    const char *names_if_launched, *names_if_attached; /* how its code gets names */
    const char *lines;                                 /* why its code has no lines */
};

const struct runtime_advice *runtime_advice(enum jit_runtime runtime);

#endif
