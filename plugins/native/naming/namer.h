/* Numbers the sites that samples pass through, and turns them into the frames of a result.
 *
 * Debug information is slow to read, so that happens in batches on a second thread while the
 * program runs: the sampler keeps up, and little is left to do at the end. */
#ifndef NATIVE_NAMING_NAMER_H
#define NATIVE_NAMING_NAMER_H

#include "plugins/native/sampling/tasks.h"

#include <profmux/plugin.h>

struct namer;

struct naming {
    struct module *module;
    const uint32_t *frames; /* innermost first */
    size_t count;
    bool unnamed;
};

struct namer *namer_new(pmx_result *result);
void namer_free(struct namer *namer);
uint32_t namer_site(struct namer *namer, struct site site); /* its id, from 1 */
/* Starts or collects a batch, and never waits. `samples` is how many there are so far. */
void namer_advance(struct namer *namer, uint64_t samples);
void namer_finish(struct namer *namer, uint64_t samples);
struct naming namer_naming(const struct namer *namer, uint32_t site); /* after namer_finish() */
/* Likewise: the stack in which `parent` (0 at the root) called the site. */
uint32_t namer_add_stack(struct namer *namer, uint32_t parent, uint32_t site);
void namer_keep_code(struct namer *namer); /* once the result has all its samples */

#endif
