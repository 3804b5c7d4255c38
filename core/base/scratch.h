/* The request's temporary folder. */
#ifndef CORE_BASE_SCRATCH_H
#define CORE_BASE_SCRATCH_H

const char *scratch_dir(void); /* made on first use; NULL after a failure */
void scratch_remove(void);
void scratch_sweep(void); /* those of dead workers */

#endif
