/* Where each version of CPython keeps what is read here: offsets into its structs, on 64-bit
 * Linux. A field that a version lacks has the offset 0. */
#ifndef NATIVE_PYTHON_LAYOUT_H
#define NATIVE_PYTHON_LAYOUT_H

#include <stdbool.h>
#include <stdint.h>

enum { OLDEST_MINOR = 9, NEWEST_MINOR = 14 };

/* The offsets into frames, code objects and strings are below this, less the size of a word. */
#define MAX_OBJECT_BYTES 256

struct layout {
    uint32_t minor; /* of Python 3 */
    uint32_t first_interpreter;
    struct {
        uint32_t next, first_thread;
    } interpreter;
    struct {
        uint32_t next, pthread, tid;
        uint32_t frame; /* in 3.11 and 3.12, its innermost `cframe` */
    } thread;
    struct {
        uint32_t frame, previous;
    } cframe; /* on the C stack, one for each call of the evaluator */
    struct {
        uint32_t previous, code, instruction, is_entry, owner;
        uint32_t bytecode_copy; /* free-threaded builds give each thread its own */
    } frame;
    struct {
        uint32_t file, name, line_table, first_line, bytecode, bytecode_copies;
    } code;
    struct {
        uint32_t state, kind_shift, ascii_text, wide_text;
    } string;
    uint32_t object_type, object_size, bytes_data;
};

/* `runtime` is the address of _PyRuntime in the process of that thread. False if the version is
 * unknown, or does not publish the offsets that it should. */
bool layout_find(uint32_t minor, uint32_t tid, uint64_t runtime, struct layout *layout);

#endif
