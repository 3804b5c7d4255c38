"""The made-up results of the tests of export, whose every number is known."""

import sys

import harness

sys.path.append(str(harness.SOURCE / "tests" / "export"))
import results

Case, Result, simple, walled = results.Case, results.Result, results.simple, results.walled


def notes(reply):
    return "\n".join(reply["notes"])
