/* A recording: a folder with ID.json for each call, and beside it a folder ID with the reports
 * and databases that the tool wrote. Nothing in it depends on where it lies. */
#ifndef UPROF_RECORDING_H
#define UPROF_RECORDING_H

#include "plugins/uprof/call.h"

/* Gives the answer its `id`, and keeps it if the source has the setting `record_dir`. */
void record_call(const struct call *call, pmx_value *answer);

/* The calls in a folder, oldest first: a list that is empty if it is no recording, or NULL on a
 * failure. Yours to free. */
pmx_value *read_recording(const char *folder);
/* Puts a recorded call's files and facts where the tool would have. */
int restore_call(const char *folder, const pmx_value *recorded, const struct call *call);

#endif
