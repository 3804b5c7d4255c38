/* The readers of what uProf's tools print, which a recording from anywhere can feed. */
#include "plugins/uprof/console.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_FREE char *text = xstrndup((const char *)data, size);
    AUTO_VALUE pmx_value *answer = pmx_new_map();
    version_number(text);
    read_fields(text, pmx_map(answer, "fields"));
    read_items(text, pmx_list(answer, "items"));
    read_categories(text, pmx_list(answer, "categories"));
    read_topology(text, pmx_map(answer, "topology"));
    pmx_put_text(answer, "output", text);
    judge_console(&(struct call){.tool = CLI}, answer);
    return 0;
}
