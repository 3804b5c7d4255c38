/* What a recipe's tool wrote: finding it, converting it, and importing it. */
#ifndef RECIPES_OUTPUT_H
#define RECIPES_OUTPUT_H

#include "plugins/recipes/recipe.h"

/* Starts a tool whose standard output goes to the file `path`, or for NULL is captured. */
pmx_process *start_writing(const char *const *argv, const char *const *env, const char *path);
/* `output` itself, or what the tool made of that name by adding an ending. NULL if there is
 * neither; else yours to free. */
char *find_written(const char *output);
bool is_empty_file(const char *path);
/* `frequency_hz` is the rate that the tool was given, or 0. The file is moved into the result. */
int import_output(const struct recipe *recipe, const char *written, double frequency_hz,
                  pmx_result *result);

#endif
