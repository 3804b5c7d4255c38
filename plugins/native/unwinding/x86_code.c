#include "plugins/native/unwinding/x86_code.h"

#include "plugins/common/symbols/cursor.h"

enum {
    REX_W = 8, /* the operands have 64 bits */
    OP_TWO_BYTES = 0x0f,
    OP_PUSH = 0x50,
    OP_PUSH_RBP = 0x55,
    OP_SHORT_OPERANDS = 0x66,
    OP_ARITHMETIC_32 = 0x81,
    OP_ARITHMETIC_8 = 0x83,
    OP_STORE = 0x89,
    OP_LOAD = 0x8b,
    OP_ADDRESS_OF = 0x8d,
    OP_RETURN = 0xc3,
    OP_CALL = 0xe8,
    OP_JUMP = 0xe9,
    OP_SHORT_JUMP = 0xeb,
    OP_INDIRECT = 0xff,
    /* Whole ModRM bytes, which name an instruction's operands. */
    ADD_TO_RSP = 0xc4,
    SUB_FROM_RSP = 0xec,
    RSP_TO_RBP = 0xe5,
    RBP_FROM_RSP = 0xec
};

struct instruction {
    unsigned rex, opcode, modrm;
    int64_t immediate;
};

static bool in_range(unsigned opcode, unsigned first, unsigned last)
{
    return opcode >= first && opcode <= last;
}

/* The ModRM byte, and what it brings along to address memory. */
static unsigned take_operands(struct table_cursor *code)
{
    unsigned modrm = cursor_number(code, 1), mode = modrm >> 6, base = modrm & 7;
    if (mode != 3 && base == 4)
        base = cursor_number(code, 1) & 7;
    if (mode == 1)
        cursor_skip(code, 1);
    else if (mode == 2 || (mode == 0 && base == 5))
        cursor_skip(code, 4);
    return modrm;
}

struct shape {
    bool known, has_operands;
    unsigned immediate_bytes;
};

/* Conditional jumps; and moves and arithmetic, of vectors too. */
static struct shape two_byte_shape(unsigned opcode)
{
    if (in_range(opcode, 0x80, 0x8f))
        return (struct shape){true, false, 4};
    bool plain = in_range(opcode, 0x10, 0x1f) || in_range(opcode, 0x28, 0x2f) ||
                 in_range(opcode, 0x40, 0x6f) || in_range(opcode, 0x7e, 0x7f) ||
                 in_range(opcode, 0x90, 0x9f) || opcode == 0xaf || in_range(opcode, 0xb6, 0xb7) ||
                 in_range(opcode, 0xbe, 0xbf) || opcode >= 0xd0;
    return (struct shape){plain, true, 0};
}

/* What compilers put into and between prologues. `wide` is the size of a full immediate. */
static struct shape one_byte_shape(unsigned opcode, unsigned rex, unsigned wide)
{
    if ((opcode < 0x40 && (opcode & 7) < 4) || opcode == 0x63 || in_range(opcode, 0x84, 0x8d) ||
        in_range(opcode, 0xd0, 0xd3) || in_range(opcode, 0xd8, 0xdf))
        return (struct shape){true, true, 0};
    if (opcode == 0x80 || opcode == OP_ARITHMETIC_8 || opcode == 0x6b ||
        in_range(opcode, 0xc0, 0xc1) || opcode == 0xc6)
        return (struct shape){true, true, 1};
    if (opcode == OP_ARITHMETIC_32 || opcode == 0x69 || opcode == 0xc7)
        return (struct shape){true, true, wide};
    if ((opcode < 0x40 && (opcode & 7) == 4) || in_range(opcode, 0x70, 0x7f) || opcode == 0xa8)
        return (struct shape){true, false, 1};
    if ((opcode < 0x40 && (opcode & 7) == 5) || opcode == 0xa9)
        return (struct shape){true, false, wide};
    if (in_range(opcode, 0xb8, 0xbf))
        return (struct shape){true, false, rex & REX_W ? 8 : wide};
    bool one_byte = in_range(opcode, OP_PUSH, OP_PUSH + 7) || in_range(opcode, 0x90, 0x99);
    return (struct shape){one_byte, false, 0};
}

static bool is_prefix(unsigned byte)
{
    return byte == OP_SHORT_OPERANDS || byte == 0xf2 || byte == 0xf3 || byte == 0x64 ||
           byte == 0x2e;
}

static bool take_instruction(struct table_cursor *code, struct instruction *instruction)
{
    unsigned byte, wide = 4;
    while (is_prefix(byte = cursor_number(code, 1)))
        wide = byte == OP_SHORT_OPERANDS ? 2 : wide;
    *instruction = (struct instruction){.opcode = byte};
    if (in_range(byte, 0x40, 0x4f))
        *instruction = (struct instruction){.rex = byte & 15, .opcode = cursor_number(code, 1)};
    struct shape shape = instruction->opcode == OP_TWO_BYTES
                             ? two_byte_shape(cursor_number(code, 1))
                             : one_byte_shape(instruction->opcode, instruction->rex, wide);
    if (shape.has_operands)
        instruction->modrm = take_operands(code);
    uint64_t immediate = cursor_number(code, shape.immediate_bytes);
    instruction->immediate = shape.immediate_bytes == 1 ? (int8_t)immediate : (int32_t)immediate;
    return shape.known && !code->overrun;
}

/* How far it moves the stack pointer down. */
static int64_t growth_of(const struct instruction *instruction)
{
    if (in_range(instruction->opcode, OP_PUSH, OP_PUSH + 7))
        return sizeof(uint64_t);
    if (instruction->rex != REX_W ||
        (instruction->opcode != OP_ARITHMETIC_8 && instruction->opcode != OP_ARITHMETIC_32))
        return 0;
    if (instruction->modrm == SUB_FROM_RSP)
        return instruction->immediate;
    return instruction->modrm == ADD_TO_RSP ? -instruction->immediate : 0;
}

static bool sets_frame_pointer(const struct instruction *instruction)
{
    return instruction->rex == REX_W &&
           ((instruction->opcode == OP_STORE && instruction->modrm == RSP_TO_RBP) ||
            (instruction->opcode == OP_LOAD && instruction->modrm == RBP_FROM_RSP));
}

struct prologue read_prologue(const unsigned char *code, size_t size)
{
    struct prologue prologue = {0};
    struct table_cursor rest = {code, size, false};
    struct instruction instruction;
    while (take_instruction(&rest, &instruction) && growth_of(&instruction) >= 0) {
        prologue.height += growth_of(&instruction);
        if (instruction.opcode == OP_PUSH_RBP && !instruction.rex && !prologue.saved_fp)
            prologue.saved_fp = prologue.height;
        prologue.sets_fp |= sets_frame_pointer(&instruction) && prologue.saved_fp &&
                            prologue.height == sizeof(uint64_t);
    }
    return prologue;
}

bool has_frame_setup(const unsigned char *code, size_t size)
{
    static const unsigned char setup[] = {OP_PUSH_RBP, 0x40 | REX_W, OP_STORE, RSP_TO_RBP};
    return size && memmem(code, size, setup, sizeof setup);
}

enum call read_call(const unsigned char code[LONGEST_CALL], int32_t *distance)
{
    const unsigned char *operand = code + LONGEST_CALL - sizeof *distance;
    if (operand[-1] == OP_CALL) {
        memcpy(distance, operand, sizeof *distance);
        return CALL_DIRECT;
    }
    for (size_t at = 0; at < LONGEST_CALL - 1; at++) {
        struct table_cursor rest = {code + at + 1, LONGEST_CALL - at - 1, false};
        bool calls = (take_operands(&rest) >> 3 & 7) == 2;
        if (code[at] == OP_INDIRECT && calls && !rest.left && !rest.overrun)
            return CALL_INDIRECT;
    }
    return CALL_NONE;
}

/* After a return, a jump, a call that does not return, or padding. */
static bool follows_an_end(const unsigned char *code, size_t at)
{
    bool padded =
        at % 16 == 0 && (code[at - 1] == 0 || code[at - 1] == 0x90 || code[at - 1] == 0xcc);
    return padded || code[at - 1] == OP_RETURN || code[at - 2] == OP_SHORT_JUMP ||
           code[at - 2] == OP_INDIRECT || code[at - 5] == OP_JUMP || code[at - 5] == OP_CALL;
}

bool refers_to_function(const unsigned char *code, size_t size, size_t at, size_t *start)
{
    struct table_cursor rest = {code + at, size - at, false};
    unsigned opcode = cursor_number(&rest, 1);
    bool takes_address = opcode == OP_ADDRESS_OF && (cursor_number(&rest, 1) & 0xc7) == 5;
    if (opcode != OP_CALL && !takes_address)
        return false;
    int32_t distance = (int32_t)cursor_number(&rest, sizeof distance);
    *start = size - rest.left + distance;
    return !rest.overrun && distance && *start >= LONGEST_CALL && *start < size &&
           follows_an_end(code, *start);
}
