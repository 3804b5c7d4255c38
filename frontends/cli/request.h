/* Running an operation, and waiting for its answer. */
#ifndef CLI_REQUEST_H
#define CLI_REQUEST_H

#include <profmux/sdk/values.h>

/* Only the program after `--` gets our streams, and not in the background. */
bool program_shares_streams(const pmx_value *operation, const pmx_value *params);

/* These give an answer, {reply, error}, which is yours to free. Either part may be absent. */

/* The user's command: with progress and the terminal, or detached under `background`. Unless
 * it is for `json`, the answer speaks in commands and flags. */
pmx_value *run_request(const pmx_value *operation, const pmx_value *params, bool json);
/* A look-up for help or completion, which prints nothing. */
pmx_value *ask(const char *operation, const pmx_value *params);
pmx_value *last_failure(void); /* of fail() */

/* The rows of `plugins` that loaded, other than the cli itself; yours to free. */
pmx_value *plugins_of_kind(const char *kind);

#endif
