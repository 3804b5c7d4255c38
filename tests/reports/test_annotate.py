"""Instructions with their costs: of made-up results with known code, and of a real program."""

import random
import re
import shutil
import subprocess

import harness
import known
from known import notes

START = 0x1000
X86_LOOPS = ("31c0"      # 1000  xor  %eax,%eax
             "31c9"      # 1002  xor  %ecx,%ecx      the outer loop
             "ffc1"      # 1004  inc  %ecx           the inner loop
             "39f1"      # 1006  cmp  %esi,%ecx
             "75fa"      # 1008  jne  1004
             "e8f1ffffff"  # 100a  call 1000
             "39f8"      # 100f  cmp  %edi,%eax
             "75ef"      # 1011  jne  1002
             "7801"      # 1013  js   1016
             "c3"        # 1015  ret
             "f7d8"      # 1016  neg  %eax           a rare path, which jumps back and is no loop
             "ebfb")     # 1018  jmp  1015
X86_SWITCH = ("ffc8"     # 1000  dec  %eax           a loop around a switch
              "ffe2"     # 1002  jmp  *%rdx
              "90"       # 1004  nop
              "ebf9"     # 1005  jmp  1000
              "c3")      # 1007  ret
X86_TWO_SWITCHES = ("ffe2"  # 1000  jmp  *%rdx
                    "ffc8"  # 1002  dec  %eax
                    "ffe1"  # 1004  jmp  *%rcx
                    "c3")   # 1006  ret
AARCH64_LOOP = ("000080d2"   # 1000  mov  x0, #0
                "00040091"   # 1004  add  x0, x0, #1
                "1f0001eb"   # 1008  cmp  x0, x1
                "c1ffff54"   # 100c  b.ne 1004
                "210400d1"   # 1010  sub  x1, x1, #1
                "e1ffffb5"   # 1014  cbnz x1, 1010
                "c0035fd6")  # 1018  ret


def at(address, function="f", inlined=0):
    return function, "/opt/app", "", 0, inlined, address


def with_code(code, machine="x86-64"):
    return known.Result().table("code", ["module", "function", "address", "machine", "bytes"],
                                [("/opt/app", "f", START, machine, code)])


class Case(known.Case):
    def setUp(self):
        harness.need_plugin("annotate")
        super().setUp()


class MadeUp(Case):
    def annotate(self, result, function="f", *words):
        return self.reply("annotate", self.store(result), function, *words)

    def loops(self, code, machine="x86-64"):
        instructions = self.annotate(with_code(code, machine).add([at(START)], 1))["instructions"]
        return " ".join(f"{'>' * each.get('loop_start', 0)}{each.get('loop_depth', 0)}" for each in instructions)

    def test_loops(self):
        self.assertEqual(self.loops(X86_LOOPS), "0 >1 >2 2 2 1 1 1 0 0 0 0")
        self.assertEqual(self.loops(X86_SWITCH), ">1 1 0 1 0")
        self.assertEqual(self.loops(X86_TWO_SWITCHES), "0 0 0 0")
        self.assertEqual(self.loops(AARCH64_LOOP, "aarch64"), "0 >1 1 1 >1 1 0")

    def test_costs_calls_and_lines(self):
        result = with_code(X86_LOOPS).add([at(0x1006)], 5, tid=1).add([at(0x100e), ("memcpy", "/lib/libc.so.6")], 3, tid=2)
        result.add([at(0x2000)], 2).table("code_lines", ["module", "address", "file", "line"],
                                          [("/opt/app", 0x1000, "f.c", 1), ("/opt/app", 0x100a, "f.c", 2)])
        reply = self.annotate(result)
        by_address = {each["address"]: each for each in reply["instructions"]}
        self.assertEqual([by_address["0x1006"][key] for key in ("text", "value", "percent", "line")], ["cmpl %esi, %ecx", 5, 50, 1])
        self.assertEqual([by_address["0x100a"][key] for key in ("text", "value", "inclusive_percent", "line")], ["callq 0x1000 <f>", 0, 30, 2])
        self.assertIn("20.0% of the total is in this function, but at code that was not kept", notes(reply))
        selected = self.annotate(result, "f", "--thread", 2, "--own-code")["instructions"]
        self.assertEqual([(each["address"], each["percent"]) for each in selected if each["value"]], [("0x100a", 100)])

    def test_an_inlined_function_shows_where_it_went(self):
        result = with_code(X86_LOOPS).add([at(0), at(0x1004, "step", inlined=1)], 1)
        for function in "step", "f":
            reply = self.annotate(result, function)
            self.assertEqual([each["address"] for each in reply["instructions"] if each["value"]], ["0x1004"])
            self.assertEqual("inlined into f" in notes(reply), function == "step")

    def test_decoding_goes_on_at_a_known_instruction_after_an_unknown_one(self):
        reply = self.annotate(with_code("90" "06b801" "ffc1" "c3").add([at(0x1004)], 1))
        self.assertEqual([(each["text"], each["value"]) for each in reply["instructions"]],
                         [("nop", 0), ("(3 bytes not decoded: 06b801)", 0), ("incl %ecx", 1), ("retq", 0)])
        self.assertIn("objdump", notes(reply))

    def test_any_bytes_keep_every_cost(self):
        dice = random.Random(1)
        for machine in "x86-64", "aarch64":
            result = with_code(bytes(dice.choices(range(256), k=8000)).hex(), machine)
            for _ in range(50):
                result.add([at(START + dice.randrange(7900))], 1)
            self.assertEqual(sum(each["value"] for each in self.annotate(result)["instructions"]), 50)

    def test_missing_code_is_explained(self):
        name = self.store(with_code(X86_LOOPS).add([at(0x5000, "cold")], 1).add([("script", "a.py")], 1))
        self.assertIn("most cost", self.error("not_found", "annotate", name, "cold")["hint"])
        self.assertIn("scripts", self.error("not_found", "annotate", name, "script")["hint"])
        self.error("unavailable", "annotate", self.store(with_code("00", "vax").add([at(START)], 1)), "f")


class Real(Case):
    def setUp(self):
        super().setUp()
        harness.need_plugin("native")
        self.program = shutil.copy(harness.compiled("reports/matrices.c"), self.dir / "app")

    def assert_hot_in_the_innermost_loop(self, function):
        instructions = self.reply("annotate", "last", function)["instructions"]
        hottest = max(instructions, key=lambda each: each["value"])
        self.assertEqual(hottest["loop_depth"], 3)
        return instructions

    def test_it_is_what_objdump_shows_even_after_the_program_is_gone(self):
        listing = subprocess.check_output(["objdump", "--disassemble=multiply", "--no-show-raw-insn", self.program], text=True)
        self.reply("collect", "--", self.program, 10)
        self.program.write_bytes(b"rebuilt")
        instructions = self.assert_hot_in_the_innermost_loop("multiply")
        self.assertEqual([each["address"] for each in instructions], [f"0x{found}" for found in re.findall(r"(?m)^ +(\w+):", listing)])
        self.assertIn("the hot line", " ".join(each.get("source", "") for each in instructions))

    def test_stripped_code(self):
        subprocess.run(["strip", self.program], check=True)
        rows = self.reply("profile", "--", self.program, 10)["rows"]
        self.assert_hot_in_the_innermost_loop(next(row["function"] for row in rows if row["module"] == "app"))


harness.main()
