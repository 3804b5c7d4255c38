/* The blocks of JSON in a page. page/data.js describes them. */
#ifndef EXPORT_PAGE_DATA_DATA_H
#define EXPORT_PAGE_DATA_DATA_H

#include "plugins/export/page_data/model.h"
#include "plugins/export/sheet.h"

void add_profile_data(struct job *job, const struct page_model *model);
/* Source lines, instructions, and the calls that a backend counted. */
int add_code_data(struct job *job, const struct page_model *model);
void add_sheet_data(struct job *job, const struct sheet *sheet);
/* The values behind a timechart's picture. */
void add_timechart_data(struct job *job);

#endif
