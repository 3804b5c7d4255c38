"""Reading a callgrind result back."""

import harness


class Case(harness.Case):
    def setUp(self):
        harness.need_plugin("callgrind")
        super().setUp()

    def rows(self, *words, result="last"):
        """All rows of `hotspots`."""
        rows = []
        while True:
            reply = self.reply("hotspots", result, "--top-n", 100, "--offset", len(rows), *words)
            rows += reply["rows"]
            if len(rows) >= reply["row_count_total"]:
                return rows

    def values(self, *words, key="function", **options):
        """The value of each function, or of each `key`."""
        found = {}
        for row in self.rows(*words, **options):
            found[row[key]] = found.get(row[key], 0) + row["value"]
        return found

    def inclusive(self, metric="instructions"):
        """The value of each function with its callees, as exactly as it is stored."""
        return self.values("--metric", f"{metric}.inclusive")

    def neighbours(self, function, side):
        """For each of its callers or callees: the calls, and the instructions that passed."""
        return {row["function"]: (row["calls"], row["value"]) for row in self.reply("callers", "last", function)[side]}
