/* What uProf's tools print. */
#ifndef UPROF_CONSOLE_H
#define UPROF_CONSOLE_H

#include "plugins/uprof/call.h"

/* Fails on an ERROR: line or a bad exit, and makes WARNING: lines warnings of the call's result. */
int judge_console(const struct call *call, const pmx_value *answer);

/* The first dotted number of a text, such as "5.1.701.0"; "" if it has none. Yours to free. */
char *find_version(const char *text);
int version_number(const char *text); /* 100 * major + minor of that, or 0 */

void read_fields(const char *text, pmx_value *fields);    /* `info --system` */
void read_items(const char *text, pmx_value *items);      /* `info --list`: {name, description} */
void read_categories(const char *text, pmx_value *items); /* `timechart --list`, likewise */
void read_topology(const char *text, pmx_value *topology);

#endif
