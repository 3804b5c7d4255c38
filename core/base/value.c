#include "core/base/value.h"

#include <profmux/sdk/alloc.h>

#include <cJSON.h>
#include <math.h>

#define NODE(value) ((cJSON *)(value))

static pmx_value *made(cJSON *node)
{
    if (!node)
        out_of_memory();
    return (pmx_value *)node;
}

pmx_value *value_new(uint32_t type, double number, const char *text)
{
    if (type == PMX_BOOL)
        return made(cJSON_CreateBool(number != 0));
    if (type == PMX_NUMBER && isfinite(number))
        return made(cJSON_CreateNumber(number));
    if (type == PMX_STRING && text)
        return made(cJSON_CreateString(text));
    if (type == PMX_LIST)
        return made(cJSON_CreateArray());
    return made(type == PMX_MAP ? cJSON_CreateObject() : cJSON_CreateNull());
}

pmx_value *value_copy(const pmx_value *value)
{
    return value ? made(cJSON_Duplicate(NODE(value), 1)) : NULL;
}

void value_free(pmx_value *value)
{
    cJSON_Delete(NODE(value));
}

pmx_value *value_put(pmx_value *parent, const char *key, pmx_value *child)
{
    if (value_type(parent) != (key ? PMX_MAP : PMX_LIST)) {
        value_free(child);
        return NULL;
    }
    if (!child) {
        value_free(value_take(parent, key));
        return NULL;
    }
    /* `key` may belong to the member that is replaced. */
    char *name = key ? xstrdup(key) : NULL;
    free(NODE(child)->string);
    NODE(child)->string = name;
    pmx_value *old = value_get(parent, name);
    if (old)
        cJSON_ReplaceItemViaPointer(NODE(parent), NODE(old), NODE(child));
    else
        cJSON_AddItemToArray(NODE(parent), NODE(child));
    /* cJSON 1.7.15 leaves an only child's link to the list's end on the freed node. */
    if (NODE(parent)->child == NODE(child) && !NODE(child)->next)
        NODE(child)->prev = NODE(child);
    return child;
}

pmx_value *value_get(const pmx_value *map, const char *key)
{
    if (!key || value_type(map) != PMX_MAP)
        return NULL;
    return (pmx_value *)cJSON_GetObjectItemCaseSensitive(NODE(map), key);
}

pmx_value *value_take(pmx_value *map, const char *key)
{
    return (pmx_value *)cJSON_DetachItemViaPointer(NODE(map), NODE(value_get(map, key)));
}

pmx_value *value_next(const pmx_value *parent, const pmx_value *previous)
{
    if (previous)
        return (pmx_value *)NODE(previous)->next;
    return parent ? (pmx_value *)NODE(parent)->child : NULL;
}

const char *value_key(const pmx_value *member)
{
    return member ? NODE(member)->string : NULL;
}

uint32_t value_type(const pmx_value *value)
{
    switch (value ? NODE(value)->type & 0xff : cJSON_NULL) {
    case cJSON_False:
    case cJSON_True:
        return PMX_BOOL;
    case cJSON_Number:
        return PMX_NUMBER;
    case cJSON_String:
        return PMX_STRING;
    case cJSON_Array:
        return PMX_LIST;
    case cJSON_Object:
        return PMX_MAP;
    default:
        return PMX_NULL;
    }
}

double value_number(const pmx_value *value)
{
    return value_type(value) == PMX_NUMBER ? NODE(value)->valuedouble : cJSON_IsTrue(NODE(value));
}

const char *value_text(const pmx_value *value)
{
    return value_type(value) == PMX_STRING ? NODE(value)->valuestring : NULL;
}
