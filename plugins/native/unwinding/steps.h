/* Chooses how to step out of a frame, by what its module offers. */
#ifndef NATIVE_UNWINDING_STEPS_H
#define NATIVE_UNWINDING_STEPS_H

#include "plugins/native/unwinding/prologues.h"

enum step step_out(struct walk *walk); /* never STEP_NO_TABLE */
enum frame_kind frame_kind_at(struct site site);

#endif
