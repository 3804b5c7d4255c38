/* The metrics that callgrind's events give, under native's names, and the configs that choose them.
 */
#ifndef CALLGRIND_EVENTS_H
#define CALLGRIND_EVENTS_H

#include <profmux/sdk/values.h>

enum source { COUNTED, CACHE_SIMULATOR, BRANCH_SIMULATOR, DECODED };

struct event {
    const char *name, *description;
    enum source source;
    const char *terms[4]; /* callgrind's events that add up to it; none if it is DECODED */
};

/* Ended by one without a name. */
extern const struct event events[];

/* Fills `names` with the metrics that `config` and `extra_events` ask for. */
int choose_events(const pmx_value *params, struct words *names);
bool is_chosen(const struct words *names, const char *name);
bool needs_source(const struct words *names, enum source source);

/* Either list may be NULL. */
void list_configs(pmx_value *items);
void list_events(pmx_value *items);

#endif
