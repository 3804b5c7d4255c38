/* The store: a folder for each result, made under pending/ and published by one rename. */
#ifndef CORE_STORE_STORE_H
#define CORE_STORE_STORE_H

#include "core/result/result.h"
#include <profmux/sdk/buf.h>

#include <time.h>

#define ID_SIZE 13 /* with the NUL */

void store_new_id(char id[ID_SIZE]);
bool is_result_id(const char *text);
double id_time(const char *id);
void store_promise_id(const char *id); /* for the next result; "" for none */

/* Paths are yours to free. Both give NULL after a failure; store_folder() makes the folder. */
char *store_path(const char *name);
char *store_folder(const char *name);

/* A new result, with its pending folder, its id and the facts of when and where. */
pmx_result *store_begin(const pmx_result *whole); /* or a further run of that one */
/* What `last` goes by: an imported result keeps the `host` that measured it. */
void store_put_place(pmx_value *facts);
int store_publish(pmx_result *result);
void store_close(pmx_result *result); /* frees it, and removes its folder unless published */
void store_sweep(void);

int store_ids(struct words *ids); /* oldest first */
bool store_has(const char *id);
/* False for a folder that only has the name of a result, such as a time stamp. */
bool store_is_result(const char *id);
bool store_is_own(const char *id);                           /* a result, and this user's */
pmx_value *store_facts(const char *id, const char *mention); /* see result_read_facts() */
pmx_result *store_load(const char *id);
int store_remove(const char *id);

#endif
