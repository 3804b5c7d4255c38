/* The part of a profile that a report, a comparison or an export is about. */
#ifndef PROFMUX_SDK_SELECTION_H
#define PROFMUX_SDK_SELECTION_H

#include <profmux/plugin.h>
#include <profmux/sdk/buf.h>
#include <stdbool.h>

/* Narrows an opened result to what the parameters of the group "selection" choose, and says so in
 * its `notes` and its fact `selection`. Fails if they choose nothing, or cannot be applied. */
int select_samples(pmx_result *result, const pmx_value *params);
/* Adds the fact `selection` as words, with `mark` around each parameter's name. */
void buf_selection(struct buf *buf, const pmx_value *selection, const char *mark);

/* False for the kernel and for the system's own libraries. */
bool is_users_code(const struct pmx_frame *frame);
/* Also false for installed libraries, runtimes, and what was inlined from system headers. */
bool is_own_code(const struct pmx_frame *frame);

/* How well a function's name fits what a user typed. A bare name has no scope or arguments. */
enum name_match { NO_MATCH, PART_OF_NAME, BARE_NAME, WHOLE_NAME };
enum name_match match_function(const char *function, const char *wanted);

#endif
