/* Adds the services of all upper layers to the table. Call it before any plugin is loaded. */
#ifndef CORE_LOOP_SERVICES_H
#define CORE_LOOP_SERVICES_H

void services_complete(void);

#endif
