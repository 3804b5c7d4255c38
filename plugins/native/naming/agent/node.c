/* A Node addon, which node.cjs loads into each of the process's isolates. It uses two functions of
 * V8's C++ interface by their linker names, so that one build serves every version of Node. */
#include "plugins/native/naming/agent/map_file.h"

enum { CODE_ADDED = 0, BYTE_CODE = 0, ALSO_EXISTING_CODE = 1 };

/* The start of v8::JitCodeEvent. */
struct code_event {
    int type, code_type;
    const void *code;
    size_t size;
    void *script, *user_data, *wasm_source;
    const char *name;
    size_t name_length;
};

/* Weak, since a JVM has neither. */
__attribute__((weak, visibility("default"))) void *
current_isolate(void) __asm__("_ZN2v87Isolate10GetCurrentEv");
__attribute__((weak, visibility("default"))) void
set_code_handler(void *isolate, int options, void (*handler)(const struct code_event *)) __asm__(
    "_ZN2v87Isolate22SetJitCodeEventHandlerENS_19JitCodeEventOptionsEPFvPKNS_12JitCodeEventEE");

static void on_code(const struct code_event *event)
{
    if (event->type == CODE_ADDED && event->code_type != BYTE_CODE)
        map_file_add(event->code, event->size, event->name, event->name_length);
}

EXPORTED void *napi_register_module_v1(void *environment, void *exports);

void *napi_register_module_v1(void *environment, void *exports)
{
    (void)environment;
    if (current_isolate && set_code_handler) {
        map_file_open();
        set_code_handler(current_isolate(), ALSO_EXISTING_CODE, on_code);
    }
    return exports;
}
