/* Shorthands for the value services. They are inline, so they add nothing to the ABI.
 * SPDX-License-Identifier: MIT */
#ifndef PROFMUX_VALUE_H
#define PROFMUX_VALUE_H

#include <profmux/plugin.h>

/* Runs over the children of a list or map; NULL has none. */
#define PMX_EACH(child, parent)                                                                    \
    for (pmx_value *child = pmx->value_next(parent, NULL); (child);                                \
         (child) = pmx->value_next(parent, child))

static inline pmx_value *pmx_new_map(void)
{
    return pmx->value_new(PMX_MAP, 0, NULL);
}

static inline pmx_value *pmx_new_list(void)
{
    return pmx->value_new(PMX_LIST, 0, NULL);
}

/* Readers of a map's member. */

static inline pmx_value *pmx_get(const pmx_value *map, const char *key)
{
    return pmx->value_get(map, key);
}

static inline const char *pmx_text(const pmx_value *map, const char *key, const char *otherwise)
{
    const char *text = pmx->value_text(pmx_get(map, key));
    return text ? text : otherwise;
}

static inline double pmx_number(const pmx_value *map, const char *key, double otherwise)
{
    const pmx_value *value = pmx_get(map, key);
    return pmx->value_type(value) == PMX_NUMBER ? pmx->value_number(value) : otherwise;
}

static inline int pmx_flag(const pmx_value *map, const char *key)
{
    return pmx->value_number(pmx_get(map, key)) != 0;
}

static inline size_t pmx_count(const pmx_value *parent)
{
    size_t count = 0;
    PMX_EACH (child, parent)
        count++;
    return count;
}

/* Writers: into a map under `key`, or with a NULL key at the end of a list. */

/* A NULL text, like a number that is not finite, becomes null. */
static inline void pmx_put_text(pmx_value *parent, const char *key, const char *text)
{
    pmx->value_put(parent, key, pmx->value_new(PMX_STRING, 0, text));
}

static inline void pmx_put_number(pmx_value *parent, const char *key, double number)
{
    pmx->value_put(parent, key, pmx->value_new(PMX_NUMBER, number, NULL));
}

static inline void pmx_put_flag(pmx_value *parent, const char *key, int flag)
{
    pmx->value_put(parent, key, pmx->value_new(PMX_BOOL, flag != 0, NULL));
}

/* Copying NULL leaves the key out. */
static inline void pmx_put_copy(pmx_value *parent, const char *key, const pmx_value *value)
{
    pmx->value_put(parent, key, pmx->value_copy(value));
}

static inline pmx_value *pmx_member(pmx_value *parent, const char *key, uint32_t type)
{
    pmx_value *member = key ? pmx_get(parent, key) : NULL;
    if (pmx->value_type(member) == type)
        return member;
    return pmx->value_put(parent, key, pmx->value_new(type, 0, NULL));
}

/* The map or list under `key`, which is made if it is missing. */

static inline pmx_value *pmx_map(pmx_value *parent, const char *key)
{
    return pmx_member(parent, key, PMX_MAP);
}

static inline pmx_value *pmx_list(pmx_value *parent, const char *key)
{
    return pmx_member(parent, key, PMX_LIST);
}

#endif
