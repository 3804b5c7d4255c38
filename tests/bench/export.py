"""Export and import of large profiles beside `go tool pprof`, and the page at 100,000 frames."""

import functools
import os
import shutil
import statistics
import sys
from typing import Callable, Dict, List

import harness
import measure

sys.path.insert(0, str(harness.SOURCE / "tests" / "export"))
import results  # noqa: E402
from browser import Browser  # noqa: E402

FRAMES = 100_000
QUICK = bool(os.environ.get("BENCH_QUICK"))  # only the page
FORMATS = ("result", "pprof", "speedscope", "folded", "csv", "markdown", "html", "svg")
HELPERS = """
function click(selector, x = 9, y = 9) {
  const element = document.querySelector(selector), box = element.getBoundingClientRect();
  element.dispatchEvent(new MouseEvent('click', {clientX: box.x + x, clientY: box.y + y}));
}
function set(id, value, event = 'change') {
  const element = document.getElementById(id);
  element.value = value;
  element.dispatchEvent(new Event(event));
}
function press(key) { document.dispatchEvent(new KeyboardEvent('keydown', {key})); }
"""
# In this order, each is timed in the page up to the end of the paint that follows it.
ACTIONS = {
    "zoom to a frame, and show its function": "click('.flame canvas', 9, 50)",
    "reset": "press('Escape')",
    "search": "set('search', '_77', 'input')",
    "end the search": "press('Escape')",
    "sort by name": "click('th button')",
    "sort by file": "click('th:nth-last-child(2) button')",
    "scroll to the last row": "document.querySelector('.sheet .rows').scrollTop = 1e9",
    "show a function of the table": "click('.sheet td button')",
    "choose a period": "set('from', 1)",
    "choose a thread": "set('thread', 3)",
    "whole run": "click('#controls button')",
    "choose a metric": "set('metric', 'cycles')",
    "own code": "click('#own_code')",
    "all code": "click('#own_code')",
    "bottom-up": "click('#bottom_up')",
    "zoom, bottom-up": "click('.flame canvas', 9, 30)",
    "other theme": "click('#theme')",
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


def time_action(browser: Browser, action: str) -> float:
    """A task that is queued in an animation frame runs once that frame has been laid out and painted."""
    browser.settle()
    return browser.evaluate(
        f"new Promise(done => {{ const start = performance.now(); {action};"
        "requestAnimationFrame(() => setTimeout(() => done(performance.now() - start))) })")


def time_page(box: harness.Sandbox, rounds: int) -> None:
    results.enable_described(box.env)
    (box.dir / "run.json").write_text(results.bushy_run(FRAMES).json())
    profmux(box, "export", "run.json", "-o", "run.html")()
    path = box.dir / "run.html"
    times: Dict[str, List[float]] = {name: [] for name in ("open", *ACTIONS)}
    browser = Browser()
    try:
        for number in range(rounds):
            browser.open(path, f"?{number}")  # another address, so that it is loaded anew
            times["open"].append(browser.evaluate("performance.now()"))
            browser.evaluate(HELPERS)
            for name, action in ACTIONS.items():
                times[name].append(time_action(browser, action))
    finally:
        browser.close()
    measure.show("page, with 8 threads and 2 metrics: size", path.stat().st_size / 1e6, "MB")
    for name, taken in times.items():
        measure.show(f"page: {name}", statistics.median(taken), "ms", 1000 if name == "open" else 100)


def time_files(box: harness.Sandbox) -> None:
    usual, tenfold = time_formats(box, FRAMES, 3), time_formats(box, 10 * FRAMES, 1)
    for name, cost in usual.items():
        measure.show(f"{name} (peak {cost.peak_mb:.0f} MB)", cost.seconds, "s")
        measure.show("  time at ten times the frames", tenfold[name].seconds / cost.seconds, "x")
    if shutil.which("go"):
        beside_go(box, f"frames{FRAMES}.pprof")
    else:
        print("go is not installed: no peer")


def main() -> None:
    measure.heading(f"export, {FRAMES:,} frames that are each a function")
    with measure.sandbox() as box:
        if not QUICK:
            time_files(box)
        if shutil.which("chromium"):
            time_page(box, 3 if QUICK else 7)
        else:
            print("chromium is not installed: the page was not timed")


main()
