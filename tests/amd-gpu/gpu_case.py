"""What the amd-gpu tests share: the last result's rows and tables, as dictionaries."""

from pathlib import Path

import harness

FIXTURES = Path(__file__).resolve().parent / "fixtures"


class Case(harness.Case):
    def setUp(self):
        harness.need_plugin("amd-gpu")
        super().setUp()

    def load(self, path):
        return self.reply("import", path)

    def summary(self):
        return self.reply("summary", "last")

    def notes(self):
        return "\n".join(self.summary()["notes"])

    def table(self, name):
        table = self.summary()["tables"].get(name, {"rows": []})
        return [dict(zip((column["name"] for column in table["columns"]), row))
                for row in table["rows"]]

    def rows(self):
        """Every metric of every function."""
        rows = self.reply("hotspots", "last", "--top-n", 100, "--metric", "calls")["rows"]
        return {row["function"]: {**row["extra"], "calls": row["value"], "module": row["module"]}
                for row in rows}

    def findings(self):
        counts = {}
        for row in self.table("findings"):
            counts[row["rule"]] = counts.get(row["rule"], 0) + row["count"]
        return counts

    def assertHas(self, actual, **expected):
        for key, value in expected.items():
            self.assertIn(key, actual)
            if isinstance(value, float):
                self.assertAlmostEqual(actual[key], value, delta=abs(value) * 1e-9, msg=key)
            else:
                self.assertEqual(actual[key], value, key)
