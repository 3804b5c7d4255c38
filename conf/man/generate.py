"""Writes the man pages, from docs/ and from what the built profmux declares.

    python3 conf/man/generate.py PROFMUX MANDIR
"""

import json
import os
import subprocess
import sys
import time
from collections.abc import Iterable
from pathlib import Path

import roff

DOCS = Path(__file__).resolve().parents[2] / "docs"
NO_HOME = "/nonexistent"


def profmux(*words: str) -> str:
    """Its output, free of the user's configuration, and with no line wrapped."""
    return subprocess.run([sys.argv[1], *words], env={"HOME": NO_HOME, "COLUMNS": "10000"},
                          check=True, stdout=subprocess.PIPE, encoding="utf-8").stdout


def document(name: str, title: str) -> list[str]:
    return roff.from_markdown((DOCS / name).read_text(encoding="utf-8"), title)


def entries(block: str) -> list[tuple[str, str]]:
    """The (name, help) pairs under a heading of --help."""
    parts = [text.strip().partition("  ") for text in block.splitlines()[1:]]
    return [(name, meaning.strip()) for name, _, meaning in parts]


def describe(pairs: Iterable[tuple[str, str]]) -> list[str]:
    return [text for name, meaning in pairs
            for text in roff.tagged(roff.inline(f"`{name}`"), roff.inline(meaning))]


def commands() -> list[str]:
    overview = profmux("--help").split("\n\n")
    shared = entries(next(block for block in overview if block.startswith("Options:")))
    output = [".SH OPTIONS", *describe(shared), ".SH COMMANDS"]
    for operation in json.loads(profmux("--json", "--help"))["operations"]:
        usage, *blocks = profmux("help", operation["name"]).strip().split("\n\n")
        output.append(f'.SS "{roff.escape(usage.removeprefix("Usage: "))}"')
        for block in blocks:
            if block.startswith(("Arguments:", "Options:", "More options:")):
                output += describe(pair for pair in entries(block) if pair not in shared)
            elif block.startswith("Example:"):
                output += roff.literal([block.splitlines()[1].strip()])
            else:
                output.append(roff.inline(block))
    return output


def frontends() -> list[str]:
    output = [".SH FRONTENDS"]
    for plugin in json.loads(profmux("--json", "plugins"))["plugins"]:
        if plugin["kind"] == "frontend" and plugin["name"] != "cli":
            output.append(f'.SS "profmux {roff.escape(plugin["name"])}"')
            output += roff.literal(profmux(plugin["name"], "--help").splitlines())
    return output


def settings() -> list[str]:
    output, section = ['.SH "ALL SETTINGS"'], None
    for setting in json.loads(profmux("--json", "config"))["settings"]:
        if setting["section"] != section:
            section = setting["section"]
            output.append(f'.SS "[{roff.escape(section)}]"')
        meaning, value = setting.get("help") or "", setting.get("value")
        if value and setting["origin"] == "default":
            meaning += f" Default: `{value.replace(NO_HOME, '~')}`."
        output += describe([(setting["key"], meaning.strip())])
    return output


def write_page(name: str, section: int, purpose: str, synopsis: str, body: list[str]) -> None:
    version = json.loads(profmux("--json", "--version"))["version"]
    date = time.strftime("%F", time.gmtime(int(os.environ.get("SOURCE_DATE_EPOCH", time.time()))))
    others = [f"`{page}`({number})" for page, number in
              [("profmux", 1), ("profmux-plugin", 3), ("profmux.ini", 5)] if page != name]
    lines = [f'.TH "{roff.escape(name.upper())}" {section} {date} "profmux {version}"', ".nh",
             ".ad l", ".SH NAME", rf"{roff.escape(name)} \- {purpose}", ".SH SYNOPSIS",
             roff.inline(synopsis), *body, '.SH "SEE ALSO"', roff.inline(", ".join(others))]
    path = Path(sys.argv[2]) / f"man{section}" / f"{name}.{section}"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join(lines) + "\n", encoding="ascii")


def main() -> None:
    os.umask(0o022)
    write_page("profmux", 1, "one front door to every profiler",
               "`profmux` COMMAND [OPTIONS] [`--` PROGRAM...]",
               document("usage.md", "Description") + commands() + frontends())
    write_page("profmux-plugin", 3, "write a backend, frontend or extension for profmux",
               "`#include <profmux/value.h>`",
               document("plugins.md", "Description") + document("plugin-reference.md", "Reference"))
    write_page("profmux.ini", 5, "configuration of profmux", "`~/.config/profmux/profmux.ini`",
               document("configuration.md", "Description") + settings())


if __name__ == "__main__":
    main()
