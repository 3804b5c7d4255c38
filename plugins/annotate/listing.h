/* Machine code as a list of instructions. */
#ifndef ANNOTATE_LISTING_H
#define ANNOTATE_LISTING_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Where the processor goes after an instruction. */
enum flow {
    FLOW_ON,       /* to the next one; also after a call */
    FLOW_BRANCH,   /* to the next one, or to `target` */
    FLOW_JUMP,     /* to `target` */
    FLOW_COMPUTED, /* to an address in a register or a table */
    FLOW_OUT       /* nowhere in this function */
};

struct instruction {
    uint64_t address, end;
    uint64_t target; /* of a direct branch, jump or call; else 0 */
    char *text;
    enum flow flow;
    uint32_t loop_depth;
    bool starts_loop;
};

/* Starts as {0}. Instructions are in the order of their addresses. */
struct listing {
    struct instruction *items;
    size_t count, capacity;
    bool has_unknown; /* some bytes could not be decoded */
};

/* Bytes of a module, as the result's table "code" holds them. */
struct piece {
    const char *function, *machine, *hex;
    uint64_t address, end;
};

/* Sorted addresses at which an instruction is known to begin. */
struct landmarks {
    uint64_t *items;
    size_t count, capacity;
};

/* Adds the instructions of a piece that lies after all earlier ones. After bytes that it cannot
 * decode, it goes on at the next landmark. */
int listing_add(struct listing *listing, const struct piece *piece,
                const struct landmarks *landmarks);
/* The instruction that covers the address, or NULL. */
struct instruction *listing_find(const struct listing *listing, uint64_t address);
/* Sets `loop_depth` and `starts_loop`, in a listing that is not empty. */
void listing_mark_loops(struct listing *listing);
void listing_free(struct listing *listing);

#endif
