/* A session's databases. Form feeds divide the input into session.uprof, the report, and the SQL
 * that makes cpu.db and os.db. */
#include "plugins/uprof/import.h"
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/sql_database.h"
#include <profmux/sdk/file.h>

#include <string.h>

#define SESSION "session"

static int answer_call(const struct call *call, pmx_value *answer)
{
    (void)call;
    (void)answer;
    return pmx->fail(PMX_UNAVAILABLE, "None.", "there is no tool");
}

const struct source source = {"fuzz", answer_call, .recorded = true};

static void write_text(const char *path, const char *text)
{
    if (*text && !write_file(path, text, strlen(text)))
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_FREE char *text = xstrndup((const char *)data, size);
    char *rest = text, *parts[4];
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (!(parts[i] = strsep(&rest, "\f")))
            return 0;
    remove_tree(SESSION);
    if (!make_dirs(SESSION, 0700))
        abort();
    write_text(SESSION "/" SESSION_FILE, parts[0]);
    write_text(SESSION "/" REPORT_FILE, parts[1]);
    write_database(SESSION "/" SAMPLE_DATABASE, parts[2]);
    write_database(SESSION "/" WAIT_DATABASE, parts[3]);
    AUTO_RESULT pmx_result *result = result_new(SESSION);
    if (!import_path(SESSION, NULL, result))
        exercise(result);
    return 0;
}
