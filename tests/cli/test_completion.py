"""What `profmux --complete` offers."""

import clitest
import harness


class Candidates(clitest.Case):
    def offered(self, *words):
        return " ".join(line.split("\t")[0] for line in self.shown("--complete", "--", *words).splitlines())

    def test_what_is_offered_depends_on_the_place(self):
        result = self.stacks("main 1\n", label="nightly")
        for words, expected in [
            ("hots", "words hotspots"),
            ("help ec", "words echo"),
            ("--ini ", "files"),
            ("--json --backend x hotspots --so", "words --sort"),
            ("echo --ti", "words --times"),
            ("echo --shade ", "words light dark"),
            ("echo --shade=d", "words dark"),
            ("hotspots ", f"words last {result} nightly"),
            ("hotspots --top-n 3 ni", "words nightly"),
            ("hotspots ./", "files"),
            ("hotspots last ", "words"),
            ("compare --baseline last last ni", "words nightly"),
            ("collect --label ni", "words nightly"),
            ("profile --config wal", "words wall"),
            ("profile --own", "words --own-code"),
            ("profile --report ", "files"),
            ("hotspots last --group-by w", "words wait"),
            ("import ", "files"),
            ("collect -g -- ", "program 3"),
            ("collect -o out ls --al", "program 3"),
            ("collect l", "program 1"),
        ]:
            with self.subTest(words):
                self.assertEqual(self.offered(*words.split(" ")), expected)

    def test_a_frontend_has_options_of_its_own(self):
        harness.need_plugin("mcp-http")
        for command in (["mcp-http"], ["serve", "mcp-http"]):
            self.assertEqual(self.offered(*command, "--"), "words --port --token-file --help")
            self.assertEqual(self.offered(*command, "--token-file", ""), "files")


harness.main()
