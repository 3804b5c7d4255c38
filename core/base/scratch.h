/* The request's temporary folder. */
#ifndef CORE_BASE_SCRATCH_H
#define CORE_BASE_SCRATCH_H

#include <stdbool.h>

bool is_in_scratch(const char *path);
const char *scratch_dir(void); /* made on first use; NULL after a failure */
void scratch_remove(void);
void scratch_sweep(void); /* those of dead workers */

#endif
