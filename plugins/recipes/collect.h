/* Runs a recipe's tool. */
#ifndef RECIPES_COLLECT_H
#define RECIPES_COLLECT_H

#include <profmux/plugin.h>

int recipe_collect(const pmx_value *params, pmx_result *result);

#endif
