/* Tells CPython from other code. */
#ifndef NATIVE_PYTHON_INTERPRETER_H
#define NATIVE_PYTHON_INTERPRETER_H

#include "plugins/native/sampling/tasks.h"

/* What a file holds of the interpreter. The addresses are the file's own. */
struct interpreter {
    const struct module *module;
    uint64_t evaluator, evaluator_size; /* the function that runs bytecode; 0 in any other file */
    uint64_t runtime, version;          /* _PyRuntime and Py_Version, where it has them */
    uint32_t minor;                     /* 9 or 10, which have no Py_Version; else 0 */
    uint64_t evaluator_frame_size;      /* on the C stack, once that has been seen */
};

struct interpreter interpreter_in(const struct module *module);
bool is_evaluator(const struct interpreter *interpreter, struct site site);
/* Whether the file is Python's and nothing else, unlike a program that has it linked in. */
bool is_python_itself(const struct module *module);

#endif
