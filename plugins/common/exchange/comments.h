/* What pprof and folded files have no place for travels in their comments, as "KEY: text". */
#ifndef EXCHANGE_COMMENTS_H
#define EXCHANGE_COMMENTS_H

#include <profmux/sdk/buf.h>
#include <profmux/sdk/rollup.h>

#include <profmux/plugin.h>

/* The root of every stack of a mock result, in formats with no other place to say so. */
#define SYNTHETIC_FRAME "[synthetic]"

#define SYNTHETIC_NOTICE "SYNTHETIC: these numbers come from a mock backend and were not measured."
#define WARNING_COMMENT "warning: "
#define SUMMED_RUNS "summed_runs"

/* The result's warnings, how its program failed, and what else a comparison must know. */
void list_trouble_comments(const pmx_value *info, struct words *comments);
void list_origin_comments(const pmx_value *info, struct words *comments);
/* Takes any of those back into the result's facts, and ignores other comments. */
void import_comment(pmx_result *result, const char *comment);

#endif
