/* The formats of the shipped recipes' tools. recognise_*() are as the vtable's recognise(). */
#ifndef RECIPES_IMPORTERS_H
#define RECIPES_IMPORTERS_H

#include <profmux/plugin.h>
#include <sys/types.h>

int32_t recognise_py_spy(const char *head);
int import_py_spy(const char *path, pmx_result *result);

int32_t recognise_heaptrack(const char *path, const char *head);
int import_heaptrack(const char *path, const char *head, pmx_result *result);
/* heaptrack waits for good if the program never opens its pipe, as a static one does not. */
void wake_heaptrack(pid_t tool);

#endif
