/* A result's tables as the fields of a reply. */
#ifndef PROFMUX_SDK_TABLES_H
#define PROFMUX_SDK_TABLES_H

#include <profmux/plugin.h>
#include <stdbool.h>

/* Adds the first `limit` rows to a list, each as a PMX_MAP or PMX_LIST. `table` may be NULL. */
void put_table_rows(pmx_table *table, uint32_t limit, uint32_t type, pmx_value *list);
/* In the named table, the second cell of the row whose first is `key`; or NULL. */
const char *look_up_text(pmx_result *result, const char *table_name, const char *key);
/* Whether the table is about the program's files and code, and so the same in all runs and ranks.
 */
bool is_table_of_program(const char *name);

/* These do nothing for a result without such a table. */
void put_timechart(pmx_value *reply, pmx_result *result);
void put_roofline(pmx_value *reply, pmx_result *result);
int write_timechart_csv(pmx_result *result); /* into the result's folder */

#endif
