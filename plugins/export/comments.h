/* What pprof and folded files have no place for travels in their comments, as "KEY: text". */
#ifndef EXPORT_COMMENTS_H
#define EXPORT_COMMENTS_H

#include <profmux/sdk/buf.h>

#include <profmux/plugin.h>

#define WARNING_COMMENT "warning: "
#define SUMMED_RUNS "summed_runs"

/* The result's warnings, how its program failed, and what else a comparison must know. */
void list_trouble_comments(const pmx_value *info, struct words *comments);
void list_origin_comments(const pmx_value *info, struct words *comments);
/* Takes any of those back into the result's facts, and ignores other comments. */
void import_comment(pmx_result *result, const char *comment);

#endif
