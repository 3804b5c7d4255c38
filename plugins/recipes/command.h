/* A command line with placeholders such as {output}. It is split into words before they are filled
 * in, so no value can add a word, and no shell ever reads it. */
#ifndef RECIPES_COMMAND_H
#define RECIPES_COMMAND_H

#include <profmux/sdk/buf.h>

#include <stdbool.h>

/* Those up to TOOL_ARGS stand for a list of words. */
enum placeholder {
    PROGRAM,
    TOOL_ARGS,
    OUTPUT,
    INPUT,
    PID,
    DURATION_SEC,
    FREQUENCY_HZ,
    PLACEHOLDERS
};
#define ONE(placeholder) (1U << (placeholder))

/* Starts as {0}. */
struct command {
    struct words words;
    unsigned placeholders; /* the set of those that it has */
};

struct command_rules {
    unsigned required, optional;
};

/* `setting` says in messages where the text is from. */
int command_parse(struct command *command, const char *text, const char *setting,
                  struct command_rules rules);
bool command_has(const struct command *command, enum placeholder placeholder);

/* What each placeholder stands for. Starts as {0}. */
struct filling {
    struct words of[PLACEHOLDERS];
};

void filling_free(struct filling *filling);
#define AUTO_FILLING __attribute__((cleanup(filling_free)))
/* Adds the words to `argv`, with `tool` in place of the first. */
void command_fill(const struct command *command, const char *tool, const struct filling *filling,
                  struct words *argv);

#endif
