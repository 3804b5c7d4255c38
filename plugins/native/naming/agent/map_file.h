/* The agent is loaded into a launched Java or Node, and lists the code that they compile. Their
 * own options for that change the program: V8 writes a log into the working folder or onto
 * standard output, and a JVM that is too old for the option either refuses to start or must be
 * told to overlook every wrong option. */
#ifndef NATIVE_NAMING_AGENT_MAP_FILE_H
#define NATIVE_NAMING_AGENT_MAP_FILE_H

#include <stddef.h>

/* In /tmp, with the process's id. It is a perf map, but leaves the usual name to the user's own. */
#define AGENT_MAP_NAME "profmux-%u.map"
#define LONGEST_NAME 4096

#define EXPORTED __attribute__((visibility("default")))

void map_file_open(void); /* before any other thread adds to it; again does nothing */
void map_file_add(const void *code, size_t size, const char *name, size_t name_length);

#endif
