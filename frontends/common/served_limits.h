/* An operation's `served_limits` bind the protocols and spare the command line. They map the name
 * of a parameter to its largest value, and that of a text in the reply to its most bytes.
 * Its `served_defaults` likewise give parameters a default that the command line lacks. */
#ifndef FRONTENDS_COMMON_SERVED_LIMITS_H
#define FRONTENDS_COMMON_SERVED_LIMITS_H

#include <profmux/plugin.h>

/* Gives `params` those members of `defaults` that it lacks. */
void put_defaults(pmx_value *params, const pmx_value *defaults);
void limit_params(const pmx_value *operation, pmx_value *params);
/* A longer text loses its middle, and the reply is then `truncated`. */
void limit_reply(const pmx_value *operation, pmx_value *reply);

/* The start of the UTF-8 character that has the byte `offset`. */
size_t character_start(const char *text, size_t offset);

#endif
