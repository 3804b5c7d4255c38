"""Export and import of large profiles beside `go tool pprof`, and the page at 100,000 frames."""

import functools
import shutil
import sys
from pathlib import Path
from typing import Callable, Dict

import harness
import measure

sys.path.insert(0, str(harness.SOURCE / "tests" / "export"))
import results  # noqa: E402
from browser import Browser  # noqa: E402

FRAMES = 100_000
FORMATS = ("result", "pprof", "speedscope", "folded", "csv", "markdown", "html", "svg")
# Each is timed in the page, up to the end of the paint that it asks for.
ACTIONS = {
    "zoom": "const c = document.querySelector('canvas'), box = c.getBoundingClientRect();"
            "c.dispatchEvent(new MouseEvent('click', {clientX: box.x + 9, clientY: box.y + 74}))",
    "search": "const s = document.getElementById('search'); s.value = '_77';"
              "s.dispatchEvent(new Event('input'))",
    "sort by name": "document.querySelector('th button').click()",
}


def profmux(box: harness.Sandbox, *words: str) -> Callable[[], measure.Cost]:
    return functools.partial(measure.run, box, [harness.PROFMUX, *words])


def time_formats(box: harness.Sandbox, frames: int, rounds: int) -> Dict[str, measure.Cost]:
    label = f"frames{frames}"
    results.write_bushy_stacks(box.dir / "stacks", frames)
    costs = {"import folded": profmux(box, "import", "stacks", "--label", label)()}
    for name in FORMATS:
        export = profmux(box, "export", label, "--format", name, "-o", f"{label}.{name}")
        costs.update(measure.in_turn(rounds, {f"export {name}": export}))
    costs["import pprof"] = profmux(box, "import", f"{label}.pprof")()
    return costs


def beside_go(box: harness.Sandbox, path: str) -> None:
    costs = measure.in_turn(3, {
        "ours": profmux(box, "hotspots", path),
        "go": lambda: measure.run(box, ["go", "tool", "pprof", "-top", "-nodecount=10", path])})
    ours, go = costs["ours"], costs["go"]
    measure.show("top 10 of a pprof file: time / go tool pprof", ours.seconds / go.seconds, "x", 1)
    measure.show("top 10 of a pprof file: memory / go tool pprof", ours.peak_mb / go.peak_mb, "x", 1)


def time_page(path: Path) -> None:
    browser = Browser()
    try:
        browser.open(path)
        measure.show("page: size", path.stat().st_size / 1e6, "MB")
        measure.show("page: open and paint", browser.evaluate("performance.now()"), "ms")
        for name, action in ACTIONS.items():
            measure.show(f"page: {name}", browser.evaluate(
                f"new Promise(done => {{ const start = performance.now(); {action};"
                "requestAnimationFrame(() => done(performance.now() - start)) })"), "ms")
    finally:
        browser.close()


def main() -> None:
    measure.heading(f"export, {FRAMES:,} frames that are each a function")
    with measure.sandbox() as box:
        usual, tenfold = time_formats(box, FRAMES, 3), time_formats(box, 10 * FRAMES, 1)
        for name, cost in usual.items():
            measure.show(f"{name} (peak {cost.peak_mb:.0f} MB)", cost.seconds, "s")
            measure.show("  time at ten times the frames", tenfold[name].seconds / cost.seconds, "x")
        if shutil.which("go"):
            beside_go(box, f"frames{FRAMES}.pprof")
        else:
            print("go is not installed: no peer")
        if shutil.which("chromium"):
            time_page(box.dir / f"frames{FRAMES}.html")
        else:
            print("chromium is not installed: the page was not timed")


main()
