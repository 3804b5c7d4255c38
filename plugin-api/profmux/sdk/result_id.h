/* The results folder has a folder for each result, named by its id. */
#ifndef PROFMUX_SDK_RESULT_ID_H
#define PROFMUX_SDK_RESULT_ID_H

#include <stdbool.h>

#define RESULT_FILE "result.pmx" /* in that folder */
#define ID_SIZE 13               /* with the NUL */

void new_result_id(char id[ID_SIZE]); /* ids sort by time */
bool is_result_id(const char *text);
double id_time(const char *id); /* in seconds since 1970 */

#endif
