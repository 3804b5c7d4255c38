/* The store: a folder for each result, made under pending/ and published by one rename. */
#ifndef CORE_STORE_STORE_H
#define CORE_STORE_STORE_H

#include "core/result/result.h"
#include <profmux/sdk/result_id.h>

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

bool store_has(const char *id);
pmx_value *store_facts(const char *id, const char *mention); /* see result_read_facts() */
pmx_result *store_load(const char *id);
int store_remove(const char *id);

#endif
