/* Has the plugin that knows a format write a document to its file. */
#ifndef PLUGINS_RESULTS_RENDER_H
#define PLUGINS_RESULTS_RENDER_H

#include <profmux/plugin.h>

int render(const struct pmx_document *given, pmx_value *reply);

#endif
