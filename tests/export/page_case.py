"""What the tests of the HTML page share: one browser, and ways to read the page."""

import atexit
import functools

import results
from browser import Browser

ROW_HEIGHT = 20
FLAME = ".flame canvas"


@functools.lru_cache(maxsize=None)
def shared_browser():
    browser = Browser()
    atexit.register(browser.close)
    return browser


def frame_at(across, depth):
    return FLAME, across, ROW_HEIGHT * depth + ROW_HEIGHT // 2


class Case(results.Case):
    def setUp(self):
        super().setUp()
        self.browser = shared_browser()
        self.browser.prefer("light")
        self.browser.resize(1280, 900)

    def tearDown(self):
        self.assertEqual(self.browser.seen("Runtime.exceptionThrown"), [])
        entries = [event["entry"] for event in self.browser.seen("Log.entryAdded")]
        self.assertEqual([entry for entry in entries if entry["level"] == "error"], [])
        urls = [event["request"]["url"] for event in self.browser.seen("Network.requestWillBeSent")]
        self.assertEqual([url for url in urls if not url.endswith(".html")], [])

    def show(self, source, *words):
        self.browser.open(self.export(source, "html", *words))

    def tip(self, across, depth):
        self.browser.point_at(*frame_at(across, depth))
        return self.shown_tip()

    def shown_tip(self):
        return [text for text in self.browser.texts(".tip > *") if text]

    def colour(self, across, depth):
        y = ROW_HEIGHT * depth + 3  # above the text
        return self.browser.evaluate(
            f"(c => [...c.getContext('2d').getImageData(c.width * {across}, {y}, 1, 1).data])"
            f"(document.querySelector('{FLAME}'))")

    def column(self, number, sheet="functions"):
        return self.browser.texts(f"[data-name={sheet}] td:nth-child({number})")

    def rows(self, name):
        """The cells of a table, or of a list in a function's panel."""
        return self.browser.evaluate(
            f"[...document.querySelectorAll('[data-name={name}] tbody tr:not(.gap)')]"
            ".map(row => [...row.cells].map(cell => cell.textContent))")

    def remarks(self, name):
        return " ".join(self.browser.texts(f"[data-name={name}] .remark"))

    def costs(self):
        """By function: the table's first figure."""
        return dict(zip(self.column(1), self.column(3)))

    def status(self):
        return self.browser.texts(".flame .status")[0]

    def pick(self, name, within="functions"):
        self.browser.click(f"[data-name={within}] button[title='{name}']")

    def focused(self):
        return self.browser.evaluate("(e => e.id || e.textContent)(document.activeElement)")

    def box(self, selector):
        return self.browser.evaluate(
            f"document.querySelector('{selector}').getBoundingClientRect().toJSON()")
