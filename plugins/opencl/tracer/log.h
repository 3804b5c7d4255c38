/* The trace file of this process. It is a shared mapping, so every record outlives a crash with no
 * flush, and no descriptor stays open in the program. All of it is safe in threads. */
#ifndef TRACER_LOG_H
#define TRACER_LOG_H

#include "plugins/opencl/records.h"

#include <stdbool.h>

/* Without this call the log admits nothing. */
void log_configure(const char *folder, uint64_t max_calls);
/* Counts a call against the cap, and gives a zeroed record for it or NULL. */
union record *log_admit(void);
/* A zeroed record outside the cap, or NULL. `number` may be NULL. */
union record *log_reserve(uint32_t *number);
/* The number of the record that holds `text`, which is written once; 0 on a failure. */
uint32_t log_text(const char *text);
/* Keeps the name of the first extension function whose calls the trace may lack. */
void log_untraced(const char *function);

static inline void log_publish(union record *record, enum record_kind kind)
{
    __atomic_store_n(&record->kind, kind, __ATOMIC_RELEASE);
}

#endif
