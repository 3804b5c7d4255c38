/* Reads a file or folder into a result, through the plugin that recognises it best. */
#ifndef CORE_PLUGINS_IMPORTER_H
#define CORE_PLUGINS_IMPORTER_H

#include "core/result/result.h"

/* A text file is kept in the folder of a result for the store, as its raw report. */
int import_into(pmx_result *result, const char *path);

#endif
