#include "plugins/callgrind/decode.h"

#include <profmux/sdk/text.h>

#include <capstone.h>
#include <elf.h>
#include <string.h>

struct decoder {
    csh handle;
    cs_insn *instruction;
    struct work (*work_of)(const cs_insn *instruction);
};

/* Whether the first `length` bytes of `word` are one of the words of `list`. */
static bool is_among(const char *word, size_t length, const char *list)
{
    for (size_t size; (size = strcspn(list, " ")); list += size + (list[size] == ' '))
        if (size == length && !strncmp(list, word, length))
            return true;
    return false;
}

static bool is_one_of(const char *word, const char *list)
{
    return is_among(word, strlen(word), list);
}

/* ---- x86-64 --------------------------------------------------------------------------------- */

#define X86_ARITHMETIC "add sub mul div sqrt min max rcp rsqrt addsub hadd hsub"
#define X87_ARITHMETIC                                                                             \
    "fadd faddp fiadd fsub fsubp fsubr fsubrp fisub fisubr fmul fmulp fimul "                      \
    "fdiv fdivp fdivr fdivrp fidiv fidivr fsqrt"

static bool is_fused(const char *name)
{
    return starts_with(name, "fmadd") || starts_with(name, "fmsub") ||
           starts_with(name, "fnmadd") || starts_with(name, "fnmsub");
}

/* An SSE or AVX name ends in s or p (scalar or packed), and then s or d (single or double). */
static void count_x86_flops(const char *name, const cs_x86 *x86, struct work *work)
{
    size_t length = strlen(name);
    work->flops = is_one_of(name, X87_ARITHMETIC);
    if (length < 3 || !is_one_of(name + length - 2, "ss sd ps pd"))
        return;
    unsigned per_lane = is_among(name, length - 2, X86_ARITHMETIC);
    if (is_fused(name) || is_among(name, length - 2, "dp"))
        per_lane = 2;
    work->single = name[length - 1] == 's';
    unsigned lanes = x86->operands[0].size / (work->single ? 4 : 8);
    work->flops = per_lane * (name[length - 2] == 'p' ? lanes : 1);
}

static unsigned x86_operand_bytes(const char *name, const cs_x86 *x86, const cs_x86_op *operand)
{
    if (strstr(name, "gather"))
        return x86->operands[0].size;
    if (starts_with(name, "comis") || starts_with(name, "ucomis")) /* Capstone 4 says 16 */
        return ends_with(name, "d") ? 8 : 4;
    /* Capstone 4 also takes some plain stores, and `test`, for both a load and a store. */
    bool updates = operand == x86->operands &&
                   is_one_of(name, "add adc sub sbb and or xor inc dec neg not shl sal shr sar "
                                   "rol ror xchg xadd cmpxchg bts btr btc");
    return operand->size * (updates ? 2U : 1U);
}

static struct work x86_work(const cs_insn *instruction)
{
    const cs_x86 *x86 = &instruction->detail->x86;
    const char *prefix_end = strrchr(instruction->mnemonic, ' '); /* as in "lock add" */
    const char *name = prefix_end ? prefix_end + 1 : instruction->mnemonic;
    name += *name == 'v';
    struct work work = {0};
    count_x86_flops(name, x86, &work);
    if (is_one_of(name, "lea nop") || starts_with(name, "prefetch"))
        return work;
    if (is_one_of(name, "push pop call ret leave"))
        work.bytes = 8;
    for (size_t i = 0; i < x86->op_count; i++)
        if (x86->operands[i].type == X86_OP_MEM)
            work.bytes += x86_operand_bytes(name, x86, &x86->operands[i]);
    return work;
}

/* ---- AArch64 -------------------------------------------------------------------------------- */

#define ARM_ARITHMETIC                                                                             \
    "fadd faddp fsub fabd fmul fmulx fnmul fdiv fsqrt frecpe frsqrte "                             \
    "fmin fmax fminnm fmaxnm fminp fmaxp fminnmp fmaxnmp"
#define ARM_FUSED "fmla fmls fmadd fmsub fnmadd fnmsub frecps frsqrts"

struct arm_register {
    unsigned lanes, lane_bytes;
};

/* From its text: "d0" is one lane of 8 bytes, "v0.4s" four of 4, and "v0.s" one of 4. */
static struct arm_register arm_register(const char *text)
{
    static const char letters[] = "bhswdxq";
    static const unsigned bytes[] = {1, 2, 4, 4, 8, 8, 16};
    unsigned lanes = 0;
    if (*text == 'v') {
        char *end = NULL;
        text += strcspn(text, ".");
        lanes = (unsigned)strtoul(text + (*text == '.'), &end, 10);
        text = end;
    }
    const char *letter = *text ? strchr(letters, *text) : NULL;
    unsigned lane_bytes = letter ? bytes[letter - letters] : 0;
    return (struct arm_register){lanes ? lanes : 1, lane_bytes};
}

/* The registers stand before the address, as in "ldp q0, q1, [x0]" and "st1 {v0.2d}, [x1]". */
static unsigned arm_bytes(const char *name, const char *operands)
{
    if (!starts_with(name, "ld") && !starts_with(name, "st"))
        return 0;
    if (ends_with(name, "b"))
        return 1;
    if (ends_with(name, "h"))
        return 2;
    bool replicates = is_one_of(name, "ld1r ld2r ld3r ld4r");
    bool has_status = starts_with(name, "stx") || starts_with(name, "stlx");
    unsigned bytes = 0;
    for (size_t i = 0; *(operands += strspn(operands, "{, ")) && !strchr("[#", *operands); i++) {
        struct arm_register moved = arm_register(operands);
        if (ends_with(name, "sw"))
            bytes += 4;
        else if (i || !has_status)
            bytes += moved.lane_bytes * (replicates ? 1 : moved.lanes);
        operands += strcspn(operands, ",");
    }
    return bytes;
}

static struct work arm_work(const cs_insn *instruction)
{
    const char *name = instruction->mnemonic;
    struct arm_register result = arm_register(instruction->op_str);
    unsigned per_lane = is_one_of(name, ARM_FUSED) ? 2 : is_one_of(name, ARM_ARITHMETIC);
    return (struct work){.flops = per_lane * result.lanes,
                         .single = result.lane_bytes < 8,
                         .bytes = arm_bytes(name, instruction->op_str)};
}

/* ---- Either --------------------------------------------------------------------------------- */

struct decoder *decoder_new(unsigned machine)
{
    bool x86 = machine == EM_X86_64;
    cs_arch architecture = x86 ? CS_ARCH_X86 : CS_ARCH_ARM64;
    cs_mode mode = x86 ? CS_MODE_64 : CS_MODE_ARM;
    csh handle;
    if ((!x86 && machine != EM_AARCH64) || cs_open(architecture, mode, &handle))
        return NULL;
    cs_option(handle, CS_OPT_DETAIL, CS_OPT_ON);
    struct decoder *decoder = xmalloc(sizeof *decoder);
    *decoder = (struct decoder){handle, cs_malloc(handle), x86 ? x86_work : arm_work};
    if (!decoder->instruction)
        out_of_memory();
    return decoder;
}

void decoder_free(struct decoder *decoder)
{
    if (!decoder)
        return;
    cs_free(decoder->instruction, 1);
    cs_close(&decoder->handle);
    free(decoder);
}

bool decode(struct decoder *decoder, const uint8_t *bytes, size_t length, struct work *work)
{
    uint64_t address = 0;
    if (!cs_disasm_iter(decoder->handle, &bytes, &length, &address, decoder->instruction))
        return false;
    *work = decoder->work_of(decoder->instruction);
    return true;
}
