/* Anyone may cut short a file that libelf has mapped, as `cp` does to its target. Reading past the
 * new end raises SIGBUS. Between these two calls, it reads zeros. */
#ifndef NATIVE_NAMING_BUS_GUARD_H
#define NATIVE_NAMING_BUS_GUARD_H

void bus_guard_begin(void);
void bus_guard_end(void);

#endif
