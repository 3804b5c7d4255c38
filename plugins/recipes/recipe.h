/* The settings of the backend that is being called, checked, and with their tools found. */
#ifndef RECIPES_RECIPE_H
#define RECIPES_RECIPE_H

#include "plugins/recipes/command.h"

#include <profmux/plugin.h>

struct step {
    struct command command;
    char *tool; /* its path; NULL if the recipe has no such step */
};

/* Starts as {0}. */
struct recipe {
    const char *name;
    struct step launch, attach, convert;
    const char *metric, *unit; /* or NULL */
    double frequency_hz;
    bool follows_children;
};

int recipe_load(struct recipe *recipe);
void recipe_free(struct recipe *recipe);
#define AUTO_RECIPE __attribute__((cleanup(recipe_free)))

/* Fails if the request asks for what the recipe has no place for. */
int recipe_accepts(const struct recipe *recipe, const pmx_value *params);
const struct step *recipe_step(const struct recipe *recipe, const pmx_value *params);

#endif
