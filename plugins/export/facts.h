/* What an export says about its result, beside the numbers. All of it is plain text. */
#ifndef EXPORT_FACTS_H
#define EXPORT_FACTS_H

#include "plugins/common/exchange/comments.h"
#include "plugins/export/job.h"

bool is_synthetic(const struct job *job);
bool is_history(const struct job *job); /* the tables that the operation `history` makes */
/* A target such as "pid 4132" gets the name of its program in front, in memory only. */
void name_attached_program(pmx_result *result);
const char *result_title(const pmx_value *info);
char *verdict_headline(const struct job *job); /* of a comparison; yours to free */

/* What no reader should miss: that the numbers are synthetic, then the warnings of the runs. */
void list_caveats(const struct job *job, struct words *lines);
void list_notes(const struct job *job, struct words *lines);
/* Which part of the result this is; NULL for all of it. Yours to free. */
char *selection_notice(const struct job *job);
/* The title and the caveats in one line, for a format that has only a name. Yours to free. */
char *title_with_caveats(const struct job *job, const char *title);

/* These add a name, then its value, and so on. */
void list_figures(const struct job *job, struct words *pairs); /* the few headline numbers */
void list_facts(const struct job *job, struct words *pairs);

#endif
