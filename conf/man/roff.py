"""Turns the Markdown that docs/ uses into the macros of man(7)."""

import re
from collections.abc import Callable, Iterable

INLINE = re.compile(r"``\s?(.+?)\s?``|`([^`]+)`|\*\*(.+?)\*\*|\[([^\]]+)\]\(([^)]+)\)")
ITEM = re.compile(r"([-*]|\d+\.) +(.*)")
SPECIAL = {"\\": r"\e", "-": r"\-", "'": r"\(aq", "`": r"\(ga", "~": r"\(ti", "^": r"\(ha",
           '"': r"\(dq"}


def escape(text: str) -> str:
    return "".join(SPECIAL.get(c, c) if c.isascii() else f"\\[u{ord(c):04X}]" for c in text)


def line(text: str) -> str:
    """A line of text that is not taken for a request."""
    return r"\&" + text if text.startswith(".") else text


def breakable(text: str) -> str:
    """Lets a long path or list be broken at its separators."""
    return re.sub(r"(?<=[^\s][/,|])(?=\S)", r"\\:", text) if len(text) > 30 else text


def inline(text: str) -> str:
    parts, end = [], 0
    for match in INLINE.finditer(text):
        parts.append(escape(text[end:match.start()]))
        strong = match[1] or match[2] or match[3]
        if strong:
            parts.append(rf"\fB{breakable(escape(strong.strip('`') or strong))}\fR")
        else:
            parts.append(f"{inline(match[4])} ({breakable(escape(match[5].split('#')[0]))})"
                         .removesuffix(" ()"))
        end = match.end()
    return line("".join(parts) + escape(text[end:]))


def literal(lines: Iterable[str]) -> list[str]:
    return [".PP", ".RS 4", ".nf", *(line(escape(text)) for text in lines), ".fi", ".RE"]


def tagged(tag: str, *texts: str) -> list[str]:
    """`tag` and `texts` are roff already."""
    return [".TP", tag or r"\&", *filter(None, texts)]


def table(lines: list[str]) -> list[str]:
    """Each row becomes a tagged paragraph, which fits any width."""
    heading, _, *rows = [[cell.strip().replace(r"\|", "|")
                          for cell in re.split(r"(?<!\\)\|", text.strip())[1:-1]] for text in lines]
    output = []
    for first, *rest in rows:
        cells = [f"{title}: {cell}" if len(heading) > 2 and title else cell
                 for title, cell in zip(heading[1:], rest) if cell]
        output += tagged(inline(first), "\n.br\n".join(map(inline, cells)))
    return output


def take_while(lines: list[str], condition: Callable[[str], bool]) -> list[str]:
    taken = []
    while lines and condition(lines[0]):
        taken.append(lines.pop(0))
    return taken


def continuation(lines: list[str]) -> list[str]:
    return [text.strip() for text in take_while(
        lines, lambda text: text.strip() != "" and not text.startswith(("#", "|", "```"))
        and not ITEM.match(text.strip()))]


def from_markdown(text: str, title: str) -> list[str]:
    """The document's own title is replaced by the section `title`."""
    lines, output = text.splitlines(), []
    while lines:
        first = lines.pop(0)
        if first.startswith("#"):
            marks, _, heading = first.partition(" ")
            heading = title if marks == "#" else heading.replace("`", "")
            output.append(f'.SS "{escape(heading)}"' if len(marks) > 2
                          else f'.SH "{escape(heading.upper())}"')
        elif first.lstrip().startswith("```"):
            output += literal(take_while(lines, lambda text: not text.lstrip().startswith("```")))
            del lines[:1]
        elif first.startswith("    "):
            block = [first, *take_while(lines, lambda text: text.startswith("    "))]
            output += literal(text[4:] for text in block)
        elif first.startswith("|"):
            output += table([first, *take_while(lines, lambda text: text.startswith("|"))])
        elif item := ITEM.match(first.strip()):
            mark = item[1] if item[1][0].isdigit() else r"\(bu"
            output += [f".IP {mark} 3", inline(" ".join([item[2], *continuation(lines)]))]
        elif first.strip():
            output += [".PP", inline(" ".join([first.strip(), *continuation(lines)]))]
    return output
