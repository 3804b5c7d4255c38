"""What `profmux --complete` offers."""

import clitest
import harness


class Candidates(clitest.Case):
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
            ("import ", "files"),
            ("collect -g -- ", "program 3"),
            ("collect -o out ls --al", "program 3"),
            ("collect l", "program 1"),
        ]:
            with self.subTest(words):
                lines = self.shown("--complete", "--", *words.split(" ")).splitlines()
                self.assertEqual(" ".join(line.split("\t")[0] for line in lines), expected)


harness.main()
