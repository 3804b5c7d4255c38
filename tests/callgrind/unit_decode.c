/* The operations and bytes of single instructions, as the vendors' manuals define them. */
#include "plugins/callgrind/decode.h"
#include "tests/unit.h"
#include <profmux/sdk/alloc.h>

#include <elf.h>
#include <string.h>

struct example {
    const char *text, *hex;
    unsigned flops;
    bool single;
    unsigned bytes;
};

static const struct example x86_examples[] = {
    {"addsd %xmm1,%xmm0", "f20f58c1", 1, false, 0},
    {"mulss (%rax),%xmm0", "f30f5900", 1, true, 4},
    {"addpd (%rax),%xmm0", "660f5800", 2, false, 16},
    {"vsubps %ymm1,%ymm2,%ymm0", "c5ec5cc1", 8, true, 0},
    {"vfmadd231pd (%rax),%ymm1,%ymm0", "c4e2f5b800", 8, false, 32},
    {"vfnmsub213sd (%rax),%xmm1,%xmm0", "c4e2f1af00", 2, false, 8},
    {"vfmaddsub132ps %ymm2,%ymm1,%ymm0", "c4e27596c2", 16, true, 0},
    {"vfmadd231ss (%rax),%xmm1,%xmm0", "c4e271b900", 2, true, 4},
    {"vsqrtpd %ymm1,%ymm0", "c5fd51c1", 4, false, 0},
    {"vdivsd (%rax),%xmm1,%xmm0", "c5f35e00", 1, false, 8},
    {"maxsd (%rax),%xmm0", "f20f5f00", 1, false, 8},
    {"haddpd %xmm1,%xmm0", "660f7cc1", 2, false, 0},
    {"fmull (%rax)", "dc08", 1, false, 8},
    {"faddp", "dec1", 1, false, 0},
    {"vxorpd %ymm0,%ymm0,%ymm0", "c5fd57c0", 0, false, 0},
    {"paddd %xmm1,%xmm0", "660ffec1", 0, false, 0},
    {"pminsd %xmm1,%xmm0", "660f3839c1", 0, false, 0},
    {"cvtsi2sdl (%rax),%xmm0", "f20f2a00", 0, false, 4},
    {"comisd (%rax),%xmm0", "660f2f00", 0, false, 8},
    {"vucomiss (%rax),%xmm0", "c5f82e00", 0, false, 4},
    {"vmovupd %ymm0,(%rax)", "c5fd1100", 0, false, 32},
    {"movsd (%rax),%xmm0", "f20f1000", 0, false, 8},
    {"movss %xmm0,(%rax)", "f30f1100", 0, false, 4},
    {"movhpd (%rax),%xmm0", "660f1600", 0, false, 8},
    {"vbroadcastsd (%rax),%ymm0", "c4e27d1900", 0, false, 8},
    {"vinsertf128 $1,(%rax),%ymm1,%ymm0", "c4e375180001", 0, false, 16},
    {"vgatherdpd %ymm2,(%rax,%xmm1,8),%ymm0", "c4e2ed9204c8", 0, false, 32},
    {"addq $1,(%rax)", "48830001", 0, false, 16},
    {"lock xadd %ecx,(%rax)", "f00fc108", 0, false, 8},
    {"add (%rax),%rcx", "480308", 0, false, 8},
    {"testb $1,(%rax)", "f60001", 0, false, 1},
    {"rep movsb", "f3a4", 0, false, 2},
    {"push %rbx", "53", 0, false, 8},
    {"ret", "c3", 0, false, 8},
    {"lea 8(%rax),%rcx", "488d4808", 0, false, 0},
    {"nopw (%rax,%rax)", "660f1f0400", 0, false, 0},
    {"prefetcht0 (%rax)", "0f1808", 0, false, 0},
};

static const struct example arm_examples[] = {
    {"fadd d0, d1, d2", "2028621e", 1, false, 0},
    {"fmul s0, s1, s2", "2008221e", 1, true, 0},
    {"fmadd d0, d1, d2, d3", "200c421f", 2, false, 0},
    {"fmla v0.2d, v1.2d, v2.2d", "20cc624e", 4, false, 0},
    {"fmla v0.4s, v1.4s, v2.s[1]", "2010a24f", 8, true, 0},
    {"fsub v0.2s, v1.2s, v2.2s", "20d4a20e", 2, true, 0},
    {"faddp d0, v1.2d", "20d8707e", 1, false, 0},
    {"fmov d0, d1", "2040601e", 0, false, 0},
    {"add v0.4s, v1.4s, v2.4s", "2084a24e", 0, false, 0},
    {"ldr d0, [x0, x1, lsl #3]", "007861fc", 0, false, 8},
    {"str q0, [x0], #16", "0004813c", 0, false, 16},
    {"ldp q0, q1, [x0]", "000440ad", 0, false, 32},
    {"stp x29, x30, [sp, #-16]!", "fd7bbfa9", 0, false, 16},
    {"ldrb w0, [x1]", "20004039", 0, false, 1},
    {"ldrsw x0, [x1]", "200080b9", 0, false, 4},
    {"str wzr, [x1]", "3f0000b9", 0, false, 4},
    {"ld1 {v0.2d, v1.2d}, [x0]", "00ac404c", 0, false, 32},
    {"ld1r {v0.4s}, [x0]", "00c8404d", 0, false, 4},
    {"st1 {v0.d}[1], [x0]", "0084004d", 0, false, 8},
    {"stxr w0, x1, [x2]", "417c00c8", 0, false, 8},
    {"prfm pldl1keep, [x0]", "000080f9", 0, false, 0},
};

static void check_example(unsigned machine, const struct example *example)
{
    uint8_t code[16];
    size_t length = strlen(example->hex) / 2;
    for (size_t i = 0; i < length; i++)
        code[i] =
            (uint8_t)strtoul((char[]){example->hex[2 * i], example->hex[2 * i + 1], 0}, NULL, 16);
    struct decoder *decoder = decoder_new(machine);
    struct work work;
    ck_assert_msg(decode(decoder, code, length, &work), "%s", example->text);
    ck_assert_msg(work.flops == example->flops && work.bytes == example->bytes &&
                      (!work.flops || work.single == example->single),
                  "%s: %u operations, single %d, %u bytes", example->text, work.flops, work.single,
                  work.bytes);
    ck_assert_msg(!decode(decoder, code, length - 1, &work), "%s, cut short", example->text);
    decoder_free(decoder);
}

START_TEST(x86_instructions)
{
    for (size_t i = 0; i < COUNT_OF(x86_examples); i++)
        check_example(EM_X86_64, &x86_examples[i]);
}
END_TEST

START_TEST(arm_instructions)
{
    for (size_t i = 0; i < COUNT_OF(arm_examples); i++)
        check_example(EM_AARCH64, &arm_examples[i]);
}
END_TEST

START_TEST(other_machines_have_no_decoder)
{
    ck_assert_ptr_null(decoder_new(EM_PPC64));
}
END_TEST

Suite *unit_suite(void)
{
    Suite *suite = suite_create("decode");
    TCase *tests = tcase_create("decode");
    tcase_set_timeout(tests, 60);
    tcase_add_test(tests, x86_instructions);
    tcase_add_test(tests, arm_instructions);
    tcase_add_test(tests, other_machines_have_no_decoder);
    suite_add_tcase(suite, tests);
    return suite;
}
