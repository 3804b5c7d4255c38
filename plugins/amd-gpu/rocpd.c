/* rocpd, the database that rocprofv3 writes by default. Its views hold the rows of that tool's CSV
 * files, so each is written as such a file, for the reader of those. */
#include "plugins/amd-gpu/session.h"

#include "plugins/common/database.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* A marker's own text is in its extdata. */
#define REGION_NAME                                                                                \
    "coalesce(CASE WHEN category LIKE 'MARKER%' AND json_valid(extdata) "                          \
    "THEN json_extract(extdata, '$.message') END, name)"
#define SPAN                                                                                       \
    "pid AS Process_Id, tid AS Thread_Id, start AS Start_Timestamp, \"end\" AS End_Timestamp"

static const struct view {
    const char *name, *columns;
    const char *optional[10]; /* what not every release has: a column, and its heading */
} views[] = {
    {"regions", "category AS Domain, " REGION_NAME " AS Function, " SPAN, {NULL}},
    {"kernels",
     "name AS Kernel_Name, " SPAN ", agent_abs_index AS Agent_Id, queue_id AS Queue_Id, "
     "grid_x * grid_y * grid_z AS Grid_Size, "
     "workgroup_x * workgroup_y * workgroup_z AS Workgroup_Size",
     {"lds_size", "LDS_Block_Size", "scratch_size", "Scratch_Size", "arch_vgpr_count", "VGPR_Count",
      "vgpr_count", "VGPR_Count", "sgpr_count", "SGPR_Count"}},
    {"memory_copies", "name AS Direction, " SPAN ", size AS Bytes", {NULL}},
    {"counters_collection",
     "kernel_name AS Kernel_Name, " SPAN ", dispatch_id AS Dispatch_Id, "
     "counter_name AS Counter_Name, value AS Counter_Value",
     {NULL}},
};

static void select_view(struct database *database, const struct view *view)
{
    AUTO_BUF struct buf sql = {0};
    buf_printf(&sql, "SELECT %s", view->columns);
    for (size_t i = 0; i < COUNT_OF(view->optional) && view->optional[i]; i += 2)
        if (database_has(database, view->name, view->optional[i]))
            buf_printf(&sql, ", %s AS %s", view->optional[i], view->optional[i + 1]);
    buf_printf(&sql, " FROM %s", view->name);
    database_select(database, sql.data);
}

static void write_row(FILE *csv, const struct database *database, bool header)
{
    int width = sqlite3_column_count(database->query);
    for (int i = 0; i < width; i++) {
        const char *text =
            header ? sqlite3_column_name(database->query, i) : database_text(database, i);
        char *cell = sqlite3_mprintf("\"%w\"%c", text, i + 1 < width ? ',' : '\n');
        if (!cell)
            out_of_memory();
        fputs(cell, csv);
        sqlite3_free(cell);
    }
}

/* Sets `rows`. */
static int write_view(struct database *database, const struct view *view, const char *path,
                      size_t *rows)
{
    FILE *csv = fopen(path, "we");
    if (!csv)
        return fail_errno("cannot write %s", path);
    for (select_view(database, view); database_next(database); ++*rows) {
        if (!*rows)
            write_row(csv, database, true);
        write_row(csv, database, false);
        if ((unsigned long long)ftello(csv) > MAX_TEXT_FILE_BYTES)
            database_fail(database, "its view %s holds over 2 GiB", view->name);
    }
    bool written = !ferror(csv);
    if (fclose(csv) || !written)
        return fail_errno("cannot write %s", path);
    return database->status;
}

int read_rocpd(struct session *session, const char *path)
{
    AUTO_DATABASE struct database database = {0};
    const char *scratch = pmx->scratch_dir();
    if (!scratch || database_open(&database, path))
        return pmx->status();
    bool kernels_counted = session->counted[CATEGORY_KERNEL];
    int status = PMX_OK;
    for (const struct view *view = views; view < views + COUNT_OF(views) && !status; view++) {
        bool of_kernels = same(view->name, "kernels");
        if (!of_kernels && !database_has(&database, view->name, NULL))
            continue;
        AUTO_FREE char *csv = xasprintf("%s/rocpd-%s.csv", scratch, view->name);
        size_t rows = 0;
        status = write_view(&database, view, csv, &rows);
        if (!status && rows)
            status = read_dispatches(session, csv);
        unlink(csv);
        /* The counters' rows repeat the kernels' times. */
        session->counted[CATEGORY_KERNEL] |= of_kernels && rows;
        if (rows && same(view->name, "counters_collection"))
            pmx_put_text(session->info, "analysis", "counters");
    }
    session->counted[CATEGORY_KERNEL] = kernels_counted;
    return status ? status : database.status;
}
