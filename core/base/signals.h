/* Signals become flags and a readable descriptor. They are caught, never ignored or blocked, so
 * a launched program starts with the dispositions that we were given. */
#ifndef CORE_BASE_SIGNALS_H
#define CORE_BASE_SIGNALS_H

#include <stdbool.h>
#include <sys/types.h>

void signals_catch(void);
void signals_become_worker(pid_t host);
int signals_fd(void); /* -1 if we are out of descriptors */
void signals_drain(void);

bool interrupted(void); /* by SIGINT, SIGTERM or SIGHUP */
void interrupt_self(void);
unsigned ctrl_c_count(void);
int signals_take_relayed(void); /* SIGUSR1 or SIGUSR2, meant for the program; or 0 */

#endif
