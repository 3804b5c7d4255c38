/* The core and the plugins write for every frontend, so their prose has the protocol's names. Here
 * a marked `report_hotspots` becomes `hotspots`, and `duration_sec` becomes --duration-sec. */
#ifndef CLI_PROSE_H
#define CLI_PROSE_H

#include "frontends/common/marked_names.h"

speller spell_for_shell;

#endif
