"""Source text beside the costs: only what was compiled, or with a warning."""

import os
import shutil
import subprocess

import harness
import known
from known import notes

TEXT = (harness.SOURCE / "tests" / "reports" / "matrices.c").read_text()


def hot_text(reply):
    return [line["text"] for line in reply["lines"] if line["line"] == 12]


class Collected(harness.Case):
    def setUp(self):
        super().setUp()
        harness.need_plugin("native", "cli")
        self.source = self.write("src/matrices.c", TEXT)

    def build(self, *flags):
        subprocess.run(["cc", "-O2", "-g", *flags, self.source, "-o", self.dir / "app"], check=True)

    def collect(self):
        return self.reply("profile", "--", "./app", 5)

    def test_a_file_that_changes_after_the_run_is_left_out_until_a_copy_is_named(self):
        self.build()
        self.collect()
        shutil.copytree(self.dir / "src", self.dir / "kept")
        self.source.write_text("/* new */\n" + TEXT)
        reply = self.reply("source", "last", "dot")
        self.assertEqual({line["text"] for line in reply["lines"]}, {None})
        self.assertRegex(notes(reply), "has changed.*source_map")

        reply = self.reply("source", "last", "dot", "--source-map", f"{self.dir}/src/=kept")
        self.assertIn("the hot line", hot_text(reply)[0])
        self.assertNotIn("warnings", reply)
        reply = self.reply("source", "last", "dot", "--source-map", f"{self.dir}/src={self.dir}/src")
        self.assertIn("differs", reply["warnings"][0])

    def test_a_file_that_changed_between_build_and_run_gets_a_warning_wherever_it_shows(self):
        self.build()
        self.source.write_text("/* new */\n" + TEXT)
        os.utime(self.dir / "app", (1e9, 1e9))
        replies = [self.collect(), self.reply("source", "last", "dot")]
        if (harness.BUILD / "plugins" / "annotate.so").exists():
            replies.append(self.reply("annotate", "last", "dot"))
        for reply in replies:
            self.assertIn(f"{self.source} is newer than app", " ".join(reply["warnings"]))
        self.assertIn("is newer than app", self.profmux("source", "last", "dot").stderr)

    def test_a_function_with_lines_is_not_blamed_for_start_up_code_without(self):
        self.build()
        self.collect()
        self.assertNotIn("debug information", notes(self.reply("source", "last", "dot")))

    def test_a_path_that_the_compiler_rewrote(self):
        self.build(f"-fdebug-prefix-map={self.dir}=/build/pkg")
        self.collect()
        self.assertIn("source_map", notes(self.reply("source", "last", "dot")))
        reply = self.reply("source", "last", "dot", "--source-map", "/build/pk=/nowhere", "--source-map", "/build/pkg=.")
        self.assertIn("the hot line", hot_text(reply)[0])
        self.assertIn("cannot be checked", notes(reply))


class MadeUp(known.Case):
    def lines(self, file, *words):
        name = self.store(known.Result().add([("f", "/opt/app", file, 2)], 1))
        return self.reply("source", name, "f", *words)

    def test_every_kind_of_line_end(self):
        for end in "\n", "\r\n", "\r":
            self.write("here/a.c", end.join(["one", "two", "", "four"]))
            lines = self.lines("a.c", "--source-map", ".=here")["lines"]
            self.assertEqual([line["text"] for line in lines], ["one", "two", "", "four"])

    def test_a_map_leads_only_into_its_folder(self):
        self.write("private.c", "1\n2\n")
        self.write("here/a.c", "1\n2\n")
        self.assertEqual([line["text"] for line in self.lines("/src/../private.c", "--source-map", "/src=here")["lines"]], [None])
        self.assertIn("here/b.c, which cannot be read", notes(self.lines("/src/b.c", "--source-map", "/src=here")))
        for entry in "here", "=here", "/src=":
            self.assertIn("OLD=NEW", self.error("invalid_argument", "source", "last", "f", "--source-map", entry)["hint"])

    def test_a_policy_on_programs_refuses_it(self):
        self.store(known.simple())
        self.configure("[policy]\nallowed_programs = /bin/true\n")
        self.error("permission_denied", "source", "last", "solve", "--source-map", "/=/")

    def test_a_line_with_its_callees(self):
        lines = self.reply("source", self.store(known.walled()), "commit")["lines"]
        self.assertEqual([(line["line"], line["percent"], line["inclusive_percent"]) for line in lines], [(30, 0, 50)])

    def test_without_stacks_a_line_has_what_was_inlined_there(self):
        result = known.Result().add([("main", "/opt/app", "a.c", 9), ("dot", "/opt/app", "a.c", 2, 1)], 1)
        reply = self.reply("source", self.store(result), "main")
        self.assertEqual([(line["line"], line["inclusive_percent"]) for line in reply["lines"]], [(9, 100)])
        self.assertIn("call_graph", notes(reply))

    def test_debug_information_is_not_asked_of_the_kernel_or_a_runtime(self):
        name = self.store(known.Result().add([("k", "[kernel]")], 1).add([("j", "[jit]")], 1))
        for function, cause in ("k", "kernel"), ("j", "runtime"):
            text = notes(self.reply("source", name, function))
            self.assertTrue(cause in text and "-g" not in text, text)


harness.main()
