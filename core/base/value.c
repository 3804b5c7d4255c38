#include "core/base/value.h"

#include <profmux/sdk/alloc.h>
#include <profmux/sdk/intern.h>

#include <cJSON.h>
#include <math.h>
#include <string.h>

#define NODE(value) ((cJSON *)(value))
#define FEW_MEMBERS 48

/* cJSON finds a member by walking its map, so filling a large map would be quadratic. Such a map
 * gets a hash table in its unused `valuestring`, which cJSON frees with it. */
struct index {
    size_t size, used;
    cJSON *slots[];
};
#define INDEX(map) ((struct index *)(void *)NODE(map)->valuestring)

static cJSON **slot_of(struct index *index, const char *key)
{
    size_t at = hash_bytes(key, strlen(key), 0) % index->size;
    while (index->slots[at] && strcmp(index->slots[at]->string, key))
        at = (at + 1) % index->size;
    return &index->slots[at];
}

static void drop_index(cJSON *map)
{
    free(map->valuestring);
    map->valuestring = NULL;
}

static void make_index(cJSON *map)
{
    size_t count = (size_t)cJSON_GetArraySize(map), size = 4 * count;
    struct index *index = xcalloc(1, sizeof *index + size * sizeof(cJSON *));
    *index = (struct index){size, count};
    for (cJSON *member = map->child; member; member = member->next)
        if (!*slot_of(index, member->string)) /* parsed JSON may repeat a key */
            *slot_of(index, member->string) = member;
    map->valuestring = (char *)index;
}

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
    if (!value)
        return NULL;
    pmx_value *copy = value_new(value_type(value), value_number(value), value_text(value));
    for (const cJSON *child = NODE(value)->child; child; child = child->next) {
        cJSON *member = NODE(value_copy((const pmx_value *)child));
        member->string = child->string ? xstrdup(child->string) : NULL;
        cJSON_AddItemToArray(NODE(copy), member);
    }
    return copy;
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
    if (INDEX(parent) && ++INDEX(parent)->used > INDEX(parent)->size / 2)
        drop_index(NODE(parent)); /* the next search makes a larger one */
    if (INDEX(parent))
        *slot_of(INDEX(parent), name) = NODE(child);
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
    cJSON *member = INDEX(map) ? NULL : NODE(map)->child;
    for (int walked = 0; member && walked < FEW_MEMBERS; member = member->next, walked++)
        if (!strcmp(member->string, key))
            return (pmx_value *)member;
    if (member)
        make_index(NODE(map));
    return INDEX(map) ? (pmx_value *)*slot_of(INDEX(map), key) : NULL;
}

pmx_value *value_take(pmx_value *map, const char *key)
{
    pmx_value *member = value_get(map, key);
    if (member)
        drop_index(NODE(map));
    return (pmx_value *)cJSON_DetachItemViaPointer(NODE(map), NODE(member));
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
