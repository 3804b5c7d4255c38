/* Stored results as resources: profmux://results/ID, and the views below it; and files. */
#include "frontends/mcp/file_links.h"
#include "frontends/mcp/methods.h"
#include "frontends/mcp/page.h"
#include "frontends/mcp/toolset.h"
#include <profmux/sdk/values.h>

#include <string.h>

#define ROOT "profmux://results/"
#define ID_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-."
#define MIME_TYPE "application/json"
#define SEE_THE_LIST "resources/list names the stored results"
#define PAGE_RESULTS 25
#define LONGEST_CURSOR 9

static const struct view {
    const char *suffix, *name, *operation;
    int rows;
} views[] = {
    {"", "summary", "report_summary", 0},
    {"/hotspots", "hotspots", "report_hotspots", 25},
};

static void refuse_failure(struct exchange *exchange, enum rpc_error code, pmx_value *data,
                           const pmx_value *error)
{
    exchange_refuse(exchange, code, data, "%s. %s", pmx_text(error, "message", ""),
                    pmx_text(error, "hint", ""));
}

/* A cursor counts the newer results that earlier pages had. Gives -1 for any other text. */
static long read_cursor(const pmx_value *params)
{
    const char *cursor = pmx_text(params, "cursor", NULL);
    if (!cursor)
        return pmx->value_type(pmx_get(params, "cursor")) == PMX_NULL ? 0 : -1;
    if (strlen(cursor) > LONGEST_CURSOR || cursor[strspn(cursor, "0123456789")])
        return -1;
    return strtol(cursor, NULL, 10);
}

static void put_resource(pmx_value *resource, const pmx_value *stored)
{
    const char *id = pmx_text(stored, "result_id", ""), *label = pmx_text(stored, "label", "");
    put_printf(resource, "uri", ROOT "%s", id);
    pmx_put_text(resource, "name", id);
    put_printf(resource, "description", "%.40s%s%.20s (%.20s) of %.80s", label, *label ? ": " : "",
               pmx_text(stored, "analysis", "profile"), pmx_text(stored, "mode", "real"),
               pmx_text(stored, "target", "an unknown program"));
    pmx_put_text(resource, "mimeType", MIME_TYPE);
}

static void finish_list(struct exchange *exchange, const pmx_value *reply, const pmx_value *error)
{
    if (error) {
        refuse_failure(exchange, RPC_INTERNAL_ERROR, NULL, error);
        return;
    }
    const pmx_value *all = pmx_get(reply, "results"), *page[PAGE_RESULTS] = {0};
    long seen = read_cursor(exchange->params), newer = (long)pmx_count(all);
    bool more = newer > seen + PAGE_RESULTS;
    PMX_EACH (stored, all) {
        long place = --newer - seen;
        if (place >= 0 && place < PAGE_RESULTS)
            page[place] = stored;
    }
    pmx_value *result = pmx_new_map(), *resources = pmx_list(result, "resources");
    for (size_t i = 0; i < PAGE_RESULTS && page[i]; i++)
        put_resource(pmx_map(resources, NULL), page[i]);
    if (more)
        put_printf(result, "nextCursor", "%ld", seen + PAGE_RESULTS);
    exchange_answer(exchange, result);
}

void resources_list(struct exchange *exchange)
{
    long seen = read_cursor(exchange->params);
    if (seen < 0) {
        exchange_refuse(exchange, RPC_INVALID_PARAMS, NULL,
                        "Unknown cursor: send the nextCursor of the page before");
        return;
    }
    AUTO_VALUE pmx_value *params = pmx_new_map();
    pmx_put_number(params, "limit", (double)(seen + PAGE_RESULTS + 1));
    exchange_start(exchange, "list_results", params, finish_list);
}

void resources_list_templates(struct exchange *exchange)
{
    pmx_value *result = pmx_new_map(), *templates = pmx_list(result, "resourceTemplates");
    for (size_t i = 0; i < COUNT_OF(views); i++) {
        pmx_value *template = pmx_map(templates, NULL);
        put_printf(template, "uriTemplate", ROOT "{result_id}%s", views[i].suffix);
        pmx_put_text(template, "name", views[i].name);
        pmx_put_copy(template, "description",
                     pmx_get(pmx->describe(views[i].operation), "summary"));
        pmx_put_text(template, "mimeType", MIME_TYPE);
    }
    exchange_answer(exchange, result);
}

/* The view that a URI names, and its result's id, which is yours to free; or NULL. */
static const struct view *parse_uri(const char *uri, char **id)
{
    if (!starts_with(uri, ROOT))
        return NULL;
    uri += strlen(ROOT);
    size_t length = *uri == '.' ? 0 : strspn(uri, ID_LETTERS);
    for (size_t i = 0; length && i < COUNT_OF(views); i++) {
        if (same(uri + length, views[i].suffix)) {
            *id = xstrndup(uri, length);
            return &views[i];
        }
    }
    return NULL;
}

static void refuse_missing(struct exchange *exchange, const char *uri, const char *why)
{
    pmx_value *data = pmx_new_map();
    put_printf(data, "uri", "%.200s", uri);
    exchange_refuse(exchange, exchange->modern ? RPC_INVALID_PARAMS : RPC_RESOURCE_NOT_FOUND, data,
                    "Resource not found: %.200s: %s", uri, why);
}

static void finish_read(struct exchange *exchange, const pmx_value *reply, const pmx_value *error)
{
    const char *uri = pmx_text(exchange->params, "uri", "");
    AUTO_FREE char *id = NULL;
    const struct view *view = parse_uri(uri, &id);
    if (error && !same(pmx_text(error, "code", NULL), "not_found")) {
        refuse_failure(exchange, RPC_INTERNAL_ERROR, NULL, error);
        return;
    }
    /* The core also takes a label or a file's name for a result. Those are no resources. */
    if (!view || error || !(same(id, "last") || same(id, pmx_text(reply, "result_id", NULL)))) {
        refuse_missing(exchange, uri, SEE_THE_LIST);
        return;
    }
    AUTO_VALUE pmx_value *page =
        reply_page(pmx->describe(view->operation), NULL, reply, reply_limit(false));
    AUTO_BUF struct buf text = {0};
    buf_json(&text, page);
    pmx_value *result = pmx_new_map(), *content = pmx_map(pmx_list(result, "contents"), NULL);
    pmx_put_text(content, "uri", uri);
    pmx_put_text(content, "mimeType", MIME_TYPE);
    pmx_put_text(content, "text", text.data);
    exchange_answer(exchange, result);
}

static void read_linked_file(struct exchange *exchange, const char *uri)
{
    pmx_value *result = pmx_new_map(), *contents = pmx_map(pmx_list(result, "contents"), NULL);
    pmx_put_text(contents, "uri", uri);
    int status = read_file_link(uri, contents);
    if (status == PMX_OK) {
        exchange_answer(exchange, result);
        return;
    }
    pmx->value_free(result);
    AUTO_FREE char *why = xasprintf("%s. %s", pmx_text(pmx->error(), "message", ""),
                                    pmx_text(pmx->error(), "hint", ""));
    if (status == PMX_NOT_FOUND)
        refuse_missing(exchange, uri, why);
    else
        exchange_refuse(exchange, RPC_INTERNAL_ERROR, NULL, "%s", why);
}

void resources_read(struct exchange *exchange)
{
    const char *uri = pmx_text(exchange->params, "uri", NULL);
    AUTO_FREE char *id = NULL;
    const struct view *view = uri ? parse_uri(uri, &id) : NULL;
    if (!uri) {
        exchange_refuse(exchange, RPC_INVALID_PARAMS, NULL, "resources/read takes the string uri");
    } else if (starts_with(uri, FILE_LINK_ROOT)) {
        read_linked_file(exchange, uri);
    } else if (!view) {
        refuse_missing(exchange, uri, SEE_THE_LIST);
    } else {
        AUTO_VALUE pmx_value *params = pmx_new_map();
        pmx_put_text(params, "result_id", id);
        if (view->rows)
            pmx_put_number(params, "top_n", view->rows);
        exchange_start(exchange, view->operation, params, finish_read);
    }
}
