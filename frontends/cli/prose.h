/* The core and the plugins write for every frontend, so their prose has the protocol's names. Here
 * "report_hotspots" becomes `hotspots`, and "duration_sec" becomes --duration-sec. */
#ifndef CLI_PROSE_H
#define CLI_PROSE_H

#include <profmux/sdk/values.h>

/* Adds a help text of that operation. */
void add_prose(struct buf *buf, const pmx_value *operation, const char *text);
/* Rewrites the error, notes, warnings and reasons of an answer, but not the user's text in them. */
void respell_answer(const pmx_value *operation, const pmx_value *params, pmx_value *answer);

#endif
