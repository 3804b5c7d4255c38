#include "plugins/annotate/listing.h"

#include <profmux/sdk/values.h>

#include <capstone/capstone.h>
#include <inttypes.h>

#define AARCH64_INSTRUCTION_BYTES 4
#define LONGEST_X86_INSTRUCTION 15

static void describe_x86(csh handle, const cs_insn *decoded, struct instruction *instruction)
{
    const cs_x86 *x86 = &decoded->detail->x86;
    bool direct = cs_insn_group(handle, decoded, CS_GRP_BRANCH_RELATIVE) && x86->op_count == 1 &&
                  x86->operands[0].type == X86_OP_IMM;
    if (direct)
        instruction->target = (uint64_t)x86->operands[0].imm;
    if (decoded->id == X86_INS_JMP)
        instruction->flow = direct ? FLOW_JUMP : FLOW_COMPUTED;
    else if (direct && !cs_insn_group(handle, decoded, CS_GRP_CALL))
        instruction->flow = FLOW_BRANCH;
    else if (cs_insn_group(handle, decoded, CS_GRP_RET) || same(decoded->mnemonic, "ud2") ||
             decoded->id == X86_INS_HLT)
        instruction->flow = FLOW_OUT;
}

static void describe_aarch64(const cs_insn *decoded, struct instruction *instruction)
{
    const cs_arm64 *arm = &decoded->detail->arm64;
    switch (decoded->id) {
    case ARM64_INS_B:
        instruction->flow = same(decoded->mnemonic, "b") ? FLOW_JUMP : FLOW_BRANCH;
        break;
    case ARM64_INS_CBZ:
    case ARM64_INS_CBNZ:
    case ARM64_INS_TBZ:
    case ARM64_INS_TBNZ:
        instruction->flow = FLOW_BRANCH;
        break;
    case ARM64_INS_BL:
        break;
    case ARM64_INS_BR:
        instruction->flow = FLOW_COMPUTED;
        return;
    case ARM64_INS_RET:
    case ARM64_INS_BRK:
        instruction->flow = FLOW_OUT;
        return;
    default:
        return;
    }
    instruction->target = (uint64_t)arm->operands[arm->op_count - 1].imm;
}

static struct instruction *append(struct listing *listing, uint64_t address, uint64_t end,
                                  char *text)
{
    GROW(listing->items, listing->capacity, listing->count + 1);
    listing->items[listing->count] = (struct instruction){address, end, .text = text};
    return &listing->items[listing->count++];
}

/* An x86 instruction's length cannot be told without knowing it, and decoding from a wrong byte
 * would show instructions that do not exist. */
static uint64_t next_landmark(const struct landmarks *landmarks, uint64_t address)
{
    for (size_t i = 0; i < landmarks->count; i++)
        if (landmarks->items[i] > address)
            return landmarks->items[i];
    return UINT64_MAX;
}

static void append_unknown(struct listing *listing, const struct piece *piece, uint64_t address,
                           uint64_t end)
{
    int shown =
        end - address > LONGEST_X86_INSTRUCTION ? LONGEST_X86_INSTRUCTION : (int)(end - address);
    append(listing, address, end,
           xasprintf("(%" PRIu64 " bytes not decoded: %.*s)", end - address, 2 * shown,
                     piece->hex + 2 * (address - piece->address)));
    listing->has_unknown = true;
}

/* Yours to free. */
static uint8_t *bytes_of(const struct piece *piece)
{
    size_t size = piece->end - piece->address;
    uint8_t *bytes = xmalloc(size);
    for (size_t i = 0; i < size; i++)
        bytes[i] =
            (uint8_t)strtoul((char[]){piece->hex[2 * i], piece->hex[2 * i + 1], 0}, NULL, 16);
    return bytes;
}

int listing_add(struct listing *listing, const struct piece *piece,
                const struct landmarks *landmarks)
{
    bool x86 = same(piece->machine, "x86-64");
    cs_arch architecture = x86 ? CS_ARCH_X86 : CS_ARCH_ARM64;
    cs_mode mode = x86 ? CS_MODE_64 : CS_MODE_ARM;
    csh handle;
    if ((!x86 && !same(piece->machine, "aarch64")) || cs_open(architecture, mode, &handle))
        return pmx->fail(PMX_UNAVAILABLE, "`report_source` shows the cost by line.",
                         "the installed Capstone cannot decode code for '%s'", piece->machine);
    cs_option(handle, CS_OPT_DETAIL, CS_OPT_ON);
    if (x86) /* as perf and objdump show it */
        cs_option(handle, CS_OPT_SYNTAX, CS_OPT_SYNTAX_ATT);
    cs_insn *decoded = cs_malloc(handle);
    if (!decoded)
        out_of_memory();

    AUTO_FREE uint8_t *bytes = bytes_of(piece);
    for (uint64_t address = piece->address; address < piece->end;) {
        const uint8_t *at = bytes + (address - piece->address);
        size_t left = piece->end - address;
        if (cs_disasm_iter(handle, &at, &left, &address, decoded)) {
            char *text = *decoded->op_str ? xasprintf("%s %s", decoded->mnemonic, decoded->op_str)
                                          : xstrdup(decoded->mnemonic);
            struct instruction *added = append(listing, decoded->address, address, text);
            if (x86)
                describe_x86(handle, decoded, added);
            else
                describe_aarch64(decoded, added);
            continue;
        }
        uint64_t end =
            x86 ? next_landmark(landmarks, address) : address + AARCH64_INSTRUCTION_BYTES;
        if (end > piece->end && left < LONGEST_X86_INSTRUCTION && address > piece->address)
            break; /* a piece of a large function may end in the middle of an instruction */
        end = end < piece->end ? end : piece->end;
        append_unknown(listing, piece, address, end);
        address = end;
    }
    cs_free(decoded, 1);
    cs_close(&handle);
    return PMX_OK;
}

static int compare_with_instruction(const void *key, const void *item)
{
    uint64_t address = *(const uint64_t *)key;
    const struct instruction *instruction = item;
    return (address >= instruction->end) - (address < instruction->address);
}

struct instruction *listing_find(const struct listing *listing, uint64_t address)
{
    if (!listing->count)
        return NULL;
    return bsearch(&address, listing->items, listing->count, sizeof *listing->items,
                   compare_with_instruction);
}

void listing_free(struct listing *listing)
{
    for (size_t i = 0; i < listing->count; i++)
        free(listing->items[i].text);
    free(listing->items);
}
