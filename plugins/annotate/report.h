#ifndef ANNOTATE_REPORT_H
#define ANNOTATE_REPORT_H

#include <profmux/plugin.h>

int report_annotate(const pmx_value *params, pmx_value *reply);

#endif
