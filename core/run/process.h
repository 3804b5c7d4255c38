/* The process services: one loop that follows a worker's programs and tools. See plugin.h. */
#ifndef CORE_RUN_PROCESS_H
#define CORE_RUN_PROCESS_H

#include <profmux/plugin.h>

pmx_process *process_start_program(pmx_result *result, const char *const *env);
pmx_process *process_start_program_under(pmx_result *result, const char *const *env,
                                         const char *const *wrapper);
const char *const *process_offer_stub(pmx_result *result, const char *const *env);
pmx_process *process_start_tool(const char *const *argv, const char *const *env);
pmx_process *process_start_tool_to(const char *const *argv, const char *const *env, int out);
int32_t process_id(const pmx_process *process);
int32_t process_wait(pmx_process *process, int fd, double timeout_sec);
int process_finish(pmx_process *process, pmx_value *outcome);
void process_abort(pmx_process *process);
void process_abort_all(void); /* what a plugin has left unfinished */

#endif
