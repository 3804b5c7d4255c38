"""pprof's format, as it is read."""

import gzip

import harness
import import_case


def varint(number):
    number &= 2**64 - 1
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def message(*fields):
    return b"".join(varint(number << 3) + varint(value) if isinstance(value, int)
                    else varint(number << 3 | 2) + varint(len(value)) + value
                    for number, value in fields)


def profile(*fields):
    """One sample type (wall, milliseconds), and location 1 in function 1, `work`."""
    return message((1, message((1, 1), (2, 2))), *fields,
                   (4, message((1, 1), (4, message((1, 1), (2, 9))))), (5, message((1, 1), (2, 3))),
                   *((6, text) for text in (b"", b"wall", b"milliseconds", b"work")))


def sample(location, *values):
    return 2, message((1, location), *((2, value) for value in values))


class Import(import_case.Case):
    def test_unpacked_and_not_gzipped(self):
        reply = self.reply("hotspots", self.store(profile(sample(1, 1500), (99, b"of the future"))))
        self.assertEqual((reply["metric"], reply["unit"], reply["total_value"]),
                         ("wall", "seconds", 1.5))
        self.assertEqual((reply["rows"][0]["function"], reply["rows"][0]["line"]), ("work", 9))

    def test_fixtures(self):
        for name in ("small.pb", "small.pb.gz"):
            self.assertEqual(self.values(harness.SOURCE / "tests/import/fixtures" / name),
                             {"solve": 0.6, "at": 0.5, "memcpy": 0.25, "parse": 0.1, "main": 0.05})

    def test_addresses_without_names(self):
        reply = self.reply("hotspots", self.store(profile((4, message((1, 2**63), (3, 4096))),
                                                          sample(2**63, 10))))
        self.assertEqual(reply["rows"][0]["function"], "[unknown]")
        self.assertIn("-proto", " ".join(reply["notes"]))

    def test_addresses_are_those_of_the_file(self):
        harness.need_plugin("export")
        mapping = message((1, 1), (2, 0x550000001000), (4, 0x1000), (5, 3), (6, 2))
        location = message((1, 2), (2, 1), (3, 0x550000001234), (4, message((1, 1))))
        name = self.store(profile((3, mapping), (4, location), sample(2, 10)))
        written = self.reply("export", name, "--format", "pprof", "-o", "out")["path"]
        with gzip.open(written) as file:
            self.assertIn(message((3, 0x1234)), file.read())

    def test_a_difference_is_flagged(self):
        reply = self.reply("import", self.write("diff", profile(sample(1, -5))))
        self.assertIn("negative", reply["warnings"][0])

    def test_damage_is_named(self):
        inlined = message((1, 2), *[(4, message((1, 1)))] * 3000)
        for content, cause in [
                (profile(sample(1, 5))[:-2], "cut short"), (profile(sample(7, 5)), "location"),
                (profile(sample(1, 5, 6)), "values"), (profile((13, 50)), "string"),
                (profile((5, message((1, 1)))), "one id"),
                (profile((4, inlined), sample(b"\2" * 3000, 1)), "limit")]:
            with self.subTest(cause=cause):
                error = self.error("bad_input", "import", self.write("bad", gzip.compress(content)))
                self.assertIn(cause, error["message"])


harness.main()
