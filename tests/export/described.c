/* A plugin for the tests: it imports a result that is spelled out in JSON by results.py, so that
 * every kind of result can be exported with no profiler at hand. */
#include <profmux/value.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SIGNATURE "{\"described\""

static int32_t recognise(const char *path, const char *head, size_t length)
{
    (void)path;
    (void)length;
    return head && !strncmp(head, SIGNATURE, strlen(SIGNATURE)) ? 100 : 0;
}

static uint32_t whole(const pmx_value *map, const char *key)
{
    return (uint32_t)pmx_number(map, key, 0);
}

/* JSON cannot hold invalid UTF-8, so U+0001 stands for the byte 0xff. */
static void add_frame(pmx_result *result, const pmx_value *item)
{
    char *name = strdup(pmx_text(item, "function", ""));
    for (char *at = name; at && (at = strchr(at, '\1'));)
        *at = '\xff';
    struct pmx_frame frame = {sizeof frame,
                              whole(item, "inlined"),
                              name,
                              pmx_text(item, "module", ""),
                              pmx_text(item, "file", ""),
                              .line = whole(item, "line"),
                              .address = whole(item, "address"),
                              .build_id = pmx_text(item, "build_id", "")};
    pmx->add_frame(result, &frame);
    free(name);
}

static void add_profile(pmx_result *result, const pmx_value *root)
{
    PMX_EACH (item, pmx_get(root, "metrics")) {
        struct pmx_metric metric = {sizeof metric,
                                    whole(item, "aggregate"),
                                    pmx_text(item, "name", ""),
                                    .unit = pmx_text(item, "unit", ""),
                                    .numerator = whole(item, "numerator"),
                                    .denominator = whole(item, "denominator")};
        pmx->add_metric(result, &metric);
    }
    PMX_EACH (item, pmx_get(root, "frames"))
        add_frame(result, item);
    PMX_EACH (item, pmx_get(root, "stacks"))
        pmx->add_stack(result, whole(item, "parent"), whole(item, "frame"));
    PMX_EACH (item, pmx_get(root, "samples")) {
        struct pmx_labels labels = {sizeof labels,
                                    .pid = whole(item, "pid"),
                                    .tid = whole(item, "tid"),
                                    .rank = whole(item, "rank"),
                                    .command = pmx_text(item, "command", ""),
                                    .wait = pmx_text(item, "wait", ""),
                                    .repeat = whole(item, "repeat"),
                                    .process = pmx_text(item, "process", ""),
                                    .thread = pmx_text(item, "thread", "")};
        struct pmx_sample sample = {sizeof sample,
                                    whole(item, "stack"),
                                    labels.tid || labels.repeat ? pmx->add_labels(result, &labels)
                                                                : 0,
                                    whole(item, "metric"),
                                    pmx_number(item, "value", 0),
                                    whole(item, "count"),
                                    pmx_number(item, "from_sec", 0),
                                    pmx_number(item, "to_sec", 0)};
        pmx->add_sample(result, &sample);
    }
}

static void add_table(pmx_result *result, const pmx_value *columns)
{
    pmx_table *table = pmx->add_table(result, pmx->value_key(columns));
    PMX_EACH (item, columns) {
        uint32_t type = pmx_flag(item, "text") ? PMX_STRING : PMX_NUMBER, row = 0;
        uint32_t column =
            pmx->add_column(table, pmx_text(item, "name", ""), type, pmx_text(item, "unit", NULL));
        PMX_EACH (cell, pmx_get(item, "cells")) {
            if (pmx->value_type(cell) != PMX_NULL)
                pmx->set_cell(table, row, column, pmx->value_number(cell), pmx->value_text(cell));
            row++;
        }
    }
}

static int import(const char *path, pmx_result *result)
{
    char *line = NULL;
    size_t capacity = 0;
    FILE *file = fopen(path, "re");
    if (!file)
        return pmx->fail(PMX_IO, "Check the test.", "cannot open %s", path);
    ssize_t length = getline(&line, &capacity, file);
    fclose(file);
    pmx_value *root = pmx->value_parse(line, length > 0 ? (size_t)length : 0);
    free(line);
    if (!root)
        return pmx->status();
    PMX_EACH (fact, pmx_get(root, "described"))
        pmx_put_copy(pmx->result_info(result), pmx->value_key(fact), fact);
    add_profile(result, root);
    PMX_EACH (table, pmx_get(root, "tables"))
        add_table(result, table);
    pmx->value_free(root);
    return PMX_OK;
}

static const struct pmx_plugin plugin = {PMX_PLUGIN_HEAD,        .kind = PMX_EXTENSION,
                                         .name = "described",    .version = "1",
                                         .recognise = recognise, .import = import};
PMX_PLUGIN(plugin)
