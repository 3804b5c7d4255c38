"""What the tests of the import plugin share."""

import harness


class Case(harness.Case):
    def setUp(self):
        harness.need_plugin("import", "cli")
        super().setUp()

    def store(self, content):
        """Imports a file of that content, and gives its id."""
        return self.reply("import", self.write("profile", content))["result_id"]

    def values(self, name, *words):
        rows = self.reply("hotspots", name, "--top-n", 100, *words)["rows"]
        return {row["function"]: row["value"] for row in rows}
