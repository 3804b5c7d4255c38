/* Reads and checks the parameters of `collect`. */
#ifndef NATIVE_REQUEST_H
#define NATIVE_REQUEST_H

#include "plugins/native/run.h"

int read_request(struct run *run); /* from its `params`. Free its `attached` either way */

#endif
