"""From words to parameters; mistakes; help."""

import json
import re
import shlex
import shutil
import subprocess

import clitest
import harness


class Words(clitest.Case):
    def test_each_spelling_gives_its_parameter(self):
        for words, expected in [
            ("--count 3", {"count": 3}),
            ("--count=-3", {"count": -3}),
            ("--count -3", {"count": -3}),
            ("-n 3", {"count": 3}),
            ("-n3", {"count": 3}),
            ("--times 1 --count 3", {"count": 3}),
            ("--weights 0.5 --weights=2e3", {"weights": [0.5, 2000]}),
            ("--weight 1", {"weight": 1}),
            ("--weight 1 --weight 2 --weight=3", {"weights": [1, 2, 3]}),
            ("--dry-run", {"dry_run": True}),
            ("--dry_run=false", {"dry_run": False}),
            ("-d", {"dry_run": True}),
            ("--note=a=b", {"note": "a=b"}),
            ("-ta=b", {"note": "a=b"}),
            ("--note --help", {"note": "--help"}),
            ("--note=--json", {"note": "--json"}),
            ("--note 007", {"note": "007"}),
            ("-- app --count '' --json -- -h", {"command": ["app", "--count", "", "--json", "--", "-h"]}),
            ("-d app one -", {"dry_run": True, "command": ["app", "one", "-"]}),
        ]:
            with self.subTest(words):
                self.assertEqual(self.reply("echo", "x", *shlex.split(words)), {"first": "x", **expected})

    def test_a_command_in_one_word_is_split_but_not_expanded(self):
        text = r"""  ./a\ b 'c "d' "e \" \n" '' f''g $HOME *.c `x` ; """
        self.assertEqual(self.reply("echo", "x", "--helper", text)["helper"],
                         ["./a b", 'c "d', r'e " \n', "", "fg", "$HOME", "*.c", "`x`", ";"])

    def test_a_shells_syntax_in_it_gets_a_warning(self):
        self.assertIn("its `<` is plain text", self.profmux("echo", "x", "--helper", "./app <in").stderr)
        self.assertEqual(self.profmux("echo", "x", "--helper", r"sh -c './app <in' \;").stderr, "")

    def test_global_options_work_on_either_side_of_the_command(self):
        ini = self.write("other.ini", "[core]\n")
        for words in (["--json", "--ini", ini, "echo", "x"], ["echo", f"--ini={ini}", "x", "--json"]):
            self.assertEqual(self.shown(*words), '{"first":"x"}\n')

    def test_dashes_end_the_options_of_a_command_without_a_program(self):
        self.assertIn("-5", self.error("not_found", "hotspots", "--", "-5")["message"])

    def test_a_mistake_is_named_with_its_fix(self):
        for words, message, hint in [
            ("hotspot last", "unknown command `hotspot`", "`hotspots`"),
            ("ecoh", "unknown command", "`echo`"),
            ("serve", "name of a frontend", "profmux --help"),
            ("./app", "unknown command", "profmux profile -- ./app"),
            ("hotspots last --topn=3", "unknown option `--topn`", "`--top-n`"),
            ("hotspots last --top 3", "unknown option", "`--top-n`"),
            ("hotspots last --jsno", "unknown option", "`--json`"),
            ("echo x -note y", "unknown option `-note`", "`--note`"),
            ("echo x --zzz", "unknown option", "See `profmux echo --help`"),
            ("--count 3 echo x", "before the command", "profmux --help"),
            ("echo x --count", "--count needs a value", "echo --help"),
            ("echo x --note -- app", "--note needs a value", "echo --help"),
            ("echo x --count 1,5", "--count takes a number, not `1,5`", "echo --help"),
            ("echo x --count nan", "takes a number", "echo --help"),
            ("echo x --dry-run=maybe", "takes true or false", "echo --help"),
            ("echo x --helper \"a 'b\"", "quote that is not closed", "echo --help"),
            ("echo x --helper ' '", "--helper names no program", "echo --help"),
            ("compare a b --baseline c", "BASELINE is given twice", "compare --help"),
            ("echo x app -d", "`-d` could be an option of profmux or of app", "`--`"),
            ("echo", "echo needs FIRST", "profmux echo first --count 3"),
            ("roofline", "needs -- PROGRAM", "profmux roofline -- "),
            ("ab --baseline true", "needs --candidate", "profmux ab"),
            ("check now", "unexpected argument `now`", "check --help"),
            ("", "no command", "profmux --help"),
        ]:
            with self.subTest(words):
                error = self.reply(*shlex.split(words), status=2)["error"]
                self.assertEqual(error["code"], "invalid_argument")
                self.assertIn(message, error["message"])
                self.assertIn(hint, error["hint"])

    def test_the_cores_refusal_of_a_value_is_wrong_usage_too(self):
        done = self.profmux("echo", "x", "--count", "10")
        self.assertEqual((done.returncode, done.stdout), (2, ""))
        self.assertRegex(done.stderr, r"^error: .*count.*\nhint: ")


class DamagedInstallation(clitest.Case):
    def test_a_plugin_that_does_not_load_is_named_and_its_tools_are_left_out(self):
        harness.need_plugin("mcp")
        program = shutil.copy(harness.PROFMUX, self.dir)
        for name in ("cli", "mcp", "check"):
            self.write(f"plugins/{name}.so", (harness.BUILD / "plugins" / f"{name}.so").read_bytes())
        self.write("plugins/measure.so", "")
        self.write("config.status", "")  # as in a build folder, whose plugins lie beside the program

        def run(*words, input=""):
            return subprocess.run([program, *words], env=self.env, input=input, capture_output=True, text=True)

        done = run("profile", "-g", "--", "true")
        self.assertEqual(done.returncode, 1)
        self.assertIn("measure.so is skipped", done.stderr)
        requests = [{"jsonrpc": "2.0", "id": 1, "method": method} for method in ("initialize", "tools/list")]
        tools = run("mcp", input="".join(f"{json.dumps(request)}\n" for request in requests)).stdout.splitlines()[1]
        self.assertIn('"name":"uprof_check"', tools)
        self.assertNotIn('"name":"uprof_profile"', tools)


class Help(clitest.Case):
    def test_every_command_has_help_with_each_option_and_an_example_that_parses(self):
        overview = self.shown("--help")
        for operation in self.reply("--help")["operations"]:
            command = operation.get("command", operation["name"])
            if command in ("answer", "linger") or command.startswith("as_"):
                continue
            with self.subTest(command):
                self.assertIn(f"\n  {command} ", overview)
                text = self.shown(command, "--help", env={"COLUMNS": "80"})
                usage, _, example = text.rpartition("Example:\n")
                self.assertLessEqual(max(map(len, usage.splitlines())), 80)
                for param in operation["params"]:
                    if not param.get("positional") and param["name"] != "command":
                        self.assertIn(" --" + param["name"].replace("_", "-"), usage)
                program, *words = shlex.split(example)
                self.assertEqual(program, "profmux")
                self.assertEqual(self.reply("--help", *words)["name"], operation["name"])

    def test_help_speaks_in_commands_and_flags(self):
        text = self.shown("help", "echo")
        self.assertEqual(text, self.shown("echo", "-h"))
        self.assertIn("Usage: profmux echo [OPTIONS] FIRST [-- PROGRAM...]\n", text)
        self.assertIn("See `hotspots`, and set --dry-run.", text)
        self.assertRegex(text, r"-n, --count N +How many\. Also --times\.")
        self.assertIn("One of: light, dark.", text)

    def test_no_help_shows_a_name_as_the_protocols_spell_it(self):
        operations = self.reply("--help")["operations"]
        names = {item["name"] for operation in operations for item in [operation, *operation["params"]]}
        names = {name for name in names if "_" in name} - {"result_id"}  # also a field of replies
        names -= {operation.get("command", operation["name"]) for operation in operations}
        for operation in operations:
            words = set(re.findall(r"\w+", self.shown("help", operation["name"])))
            self.assertEqual(words & names, set(), operation["name"])

    def test_the_everyday_options_come_first(self):
        everyday, others = self.shown("profile", "--help").split("\nOptions:\n")[1].split("\nMore options:\n")
        flags = re.findall(r"(?m)^  (?:-\w, )?(--[\w-]+)", everyday)
        self.assertLessEqual({"--call-graph", "--pid", "--top-n"}, set(flags))
        self.assertLessEqual(len(flags), 12)
        self.assertIn("--affinity", others)
        self.assertNotIn("More options", self.shown("echo", "--help"))

    def test_no_words_give_the_overview_and_status_2(self):
        for words in (["help"], ["help", "help"], ["help", "serve"]):
            self.assertEqual(self.shown(status=2), self.shown(*words))

    def test_version(self):
        version = self.reply("--version")
        self.assertEqual(self.shown("--version"),
                         f"profmux {version['version']} (plugin ABI {version['abi']})\n")
        self.assertRegex(version["version"], r"^\d+\.\d+\.\d+$")


harness.main()
