/* What a GPU program did, from any source: API calls, kernels and transfers. It becomes the
 * profile's rows, the three summaries and the `trace` table. */
#ifndef COMMON_GPU_ACTIVITY_H
#define COMMON_GPU_ACTIVITY_H

#include <profmux/plugin.h>
#include <stdbool.h>

enum category { CATEGORY_KERNEL, CATEGORY_TRANSFER, CATEGORY_API, CATEGORY_MARKER };

/* A row of the profile. Texts may be NULL. */
struct subject {
    enum category category;
    const char *name;
    const char *module; /* the device, or the API */
    uint32_t pid, tid;
    const char *process;
};

/* One call or several. What is unknown is NaN. */
struct tally {
    double calls, seconds, min, max, bytes, failed;
};
struct tally tally_of(double calls, double seconds); /* as if all calls took equally long */

/* A stretch of the timeline, in nanoseconds of any one clock. What is unknown is 0 or NULL. */
struct span {
    uint64_t start, end;
    const char *track;  /* NULL: the subject's thread, or that thread's markers */
    const char *result; /* the return code's name */
    bool failed;
    uint32_t calls;  /* of collapsed calls; 0 means 1 */
    uint64_t inside; /* their time without the gaps between them */
    uint64_t bytes, work_items, group_size;
};

struct activity;
struct activity *activity_new(void);
void activity_free_indirect(struct activity **activity);
#define AUTO_ACTIVITY __attribute__((cleanup(activity_free_indirect)))

/* Work with no place on the timeline. */
void activity_add_tally(struct activity *activity, const struct subject *subject,
                        struct tally tally);
void activity_add_span(struct activity *activity, const struct subject *subject,
                       const struct span *span);
/* The subject's row, for activity_add_counter(). */
uint32_t activity_row(struct activity *activity, const struct subject *subject);
/* One dispatch's value of a PMX_SUM or PMX_MEAN metric, whose unit is a literal. */
void activity_add_counter(struct activity *activity, uint32_t row, const struct pmx_metric *metric,
                          double value);
/* Time that belongs to the total, but to no listed row. */
void activity_add_unlisted(struct activity *activity, enum category category, double seconds);
bool activity_has(const struct activity *activity, enum category category);

/* Gives the time that is 0 on the timeline. */
uint64_t activity_write(struct activity *activity, pmx_result *result);

#endif
