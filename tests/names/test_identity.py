"""Two functions are never one row, and one function stays itself across builds."""

import json
import shutil

import harness
from names_case import Case, row_of


class Identity(Case):
    def test_static_functions_of_one_name(self):
        for flags in ["-g"], ["-g0"], ["-flto"]:
            names = self.names("--", self.build("parse.c", "check.c", *flags))
            self.assertLessEqual({"step (parse.c)", "step (check.c)"}, names, flags)

    def test_a_name_does_not_depend_on_which_namesakes_ran(self):
        self.assertIn("step (parse.c)", self.names("--", self.build("parse.c", "check.c"), "only-parse"))

    def test_files_of_one_name_in_two_folders(self):
        for source, folder in ("parse.c", "reader"), ("check.c", "checker"):
            self.write(f"{folder}/util.c", self.source(source))
        names = self.names("--", self.build("reader/util.c", "checker/util.c"))
        self.assertLessEqual({"step (reader/util.c)", "step (checker/util.c)"}, names)

    def test_overloads_and_lambdas(self):
        expected = {"shapes::area(int)", "shapes::area(double)", "shapes::draw",
                    "main::{lambda()#1}::operator()", "main::{lambda()#2}::operator()"}
        self.assertLessEqual(expected, self.names("--", self.build("overloads.cpp", "-DEXTRA", compiler="c++")))

    def test_a_compilers_copies_are_one_row_and_no_recursion(self):
        names = self.names("-g", "--", self.build("clones.c", "-g0"))
        self.assertLessEqual({"solve", "inner"}, names)
        self.assertEqual([name for name in names if "." in name], [])
        self.assertEqual([stack for stack in self.stacks() if stack.count("solve") > 1], [])

    def test_folded_code_names_its_aliases(self):
        # A second symbol at one address is all that folding leaves behind.
        self.write("twins.c", self.source("twins.c").replace("void audit(", "void unused(")
                   .replace("int main", 'void audit(long) __attribute__((alias("hash_rows")));\nint main'))
        self.assertIn("audit = hash_rows", self.names("--", self.build("./twins.c"), 200_000_000))

    def test_a_thread_has_the_last_name_that_it_took(self):
        rows = self.profile("--group-by", "thread", "--", self.build("renamed_threads.c", "-D_GNU_SOURCE", "-pthread"))
        self.assertRegex(str(rows["rows"]), "named-late.*named-early|named-early.*named-late")


class Pairing(Case):
    """first-release/ has what the first release stored for two of the programs."""

    def compare(self, baseline):
        return json.loads(self.profmux("--json", "compare", baseline, "last", "--top-n", 100).stdout)

    def first_release(self, name):
        return shutil.copy(harness.SOURCE / "tests" / "names" / "first-release" / name, self.dir)

    def assert_paired(self, reply, function):
        row = row_of(reply, function)
        self.assertTrue(row.get("baseline_value") and row.get("candidate_value"), reply)

    def test_a_function_that_gains_a_namesake(self):
        self.profile("--label", "before", "--", self.build("parse.c", "check.c", "-DSTEP=verify"))
        self.profile("--", self.build("parse.c", "check.c"))
        self.assert_paired(self.compare("before"), "step (parse.c)")

    def test_namesakes_that_the_first_release_had_in_one_row(self):
        self.profile("--", self.build("parse.c", "check.c"))
        reply = self.compare(self.first_release("namesakes.pmx"))
        self.assert_paired(reply, "step")
        self.assertNotIn("Collect it again", str(reply))

    def test_code_that_the_first_release_could_not_name(self):
        self.profile("--", self.build("remapped.c", "-D_GNU_SOURCE"), "fixed")
        words = [self.first_release("remapped.pmx"), "last", "--gate", "functions"]
        reply = json.loads(self.profmux("--json", "compare", *words).stdout)
        self.assertEqual(reply["verdict"]["outcome"], "inconclusive", reply)
        self.assertIn("Collect it again", str(reply))


harness.main()
