/* rocprofv3's database, from the SQL that makes it. */
#include "plugins/amd-gpu/import.h"
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/sql_database.h"

#include <unistd.h>

#define DATABASE "results.db"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_FREE char *sql = xstrndup((const char *)data, size);
    unlink(DATABASE);
    write_database(DATABASE, sql);
    AUTO_RESULT pmx_result *result = result_new(DATABASE);
    if (!import(DATABASE, result))
        exercise(result);
    return 0;
}
