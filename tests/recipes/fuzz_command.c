/* A recipe's command line. */
#include "plugins/recipes/command.h"
#include <profmux/sdk/alloc.h>

#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    AUTO_FREE char *text = xstrndup((const char *)bytes, size);
    AUTO_FILLING struct filling filling = {0};
    AUTO_WORDS struct words argv = {0};
    struct command command = {0};
    for (enum placeholder i = 0; i < PLACEHOLDERS; i++)
        words_add(&filling.of[i], "a 'value' {output}");
    struct command_rules rules = {.optional = ONE(PLACEHOLDERS) - 1};
    if (!command_parse(&command, text, "command", rules)) {
        command_fill(&command, "tool", &filling, &argv);
        if (argv.count != command.words.count) /* a value added a word */
            abort();
    }
    words_free(&command.words);
    return 0;
}
