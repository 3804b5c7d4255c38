"""Headless Chromium, driven through the DevTools protocol on a pair of pipes."""

import base64
import fcntl
import json
import os
import select
import shutil
import subprocess

import harness

FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run",
         "--disable-background-networking", "--disable-component-update", "--disable-sync",
         "--remote-debugging-pipe"]
KEY_CODES = {"Enter": 13, "Escape": 27, "ArrowLeft": 37, "ArrowUp": 38, "ArrowRight": 39,
             "ArrowDown": 40, "Tab": 9, "End": 35, "Home": 36, " ": 32}
KEY_TEXTS = {"Enter": "\r", " ": " "}  # a button reacts to the character


class Browser:
    def __init__(self, width=1280, height=900):
        harness.need_program("chromium")
        self.folder = harness.temporary_dir()
        commands, self.commands = os.pipe()
        self.answers, answers = os.pipe()

        def place_pipes():
            high = [fcntl.fcntl(fd, fcntl.F_DUPFD_CLOEXEC, 10) for fd in (commands, answers)]
            os.dup2(high[0], 3)
            os.dup2(high[1], 4)

        sandbox = ["--no-sandbox"] if os.geteuid() == 0 else []
        self.process = subprocess.Popen(
            ["chromium", *FLAGS, *sandbox, f"--user-data-dir={self.folder}", "about:blank"],
            env={**os.environ, "HOME": str(self.folder)}, preexec_fn=place_pipes, close_fds=False,
            stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        os.close(commands)
        os.close(answers)
        self.pending, self.last_id, self.events, self.session = b"", 0, [], {}
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **target)
        for domain in ("Page", "Runtime", "Network", "Log"):
            self.call(f"{domain}.enable")
        self.resize(width, height)

    def close(self):
        os.close(self.commands)  # Chromium ends with its pipe
        try:
            self.process.wait(harness.PATIENCE_SEC)
        finally:
            self.process.kill()
            os.close(self.answers)
            shutil.rmtree(self.folder, ignore_errors=True)

    def receive(self):
        while b"\0" not in self.pending:
            ready = select.select([self.answers], [], [], harness.PATIENCE_SEC)[0]
            chunk = os.read(self.answers, 1 << 20) if ready else b""
            if not chunk:
                raise AssertionError("Chromium has ended, or does not answer")
            self.pending += chunk
        message, _, self.pending = self.pending.partition(b"\0")
        self.events.append(json.loads(message))
        return self.events[-1]

    def call(self, method, **params):
        self.last_id += 1
        command = {"id": self.last_id, "method": method, "params": params, **self.session}
        os.write(self.commands, json.dumps(command).encode() + b"\0")
        while (answer := self.receive()).get("id") != self.last_id:
            pass
        if "error" in answer:
            raise AssertionError(answer)
        return answer["result"]

    def seen(self, method):
        """The parameters of each such event since the page was opened."""
        return [event["params"] for event in self.events if event.get("method") == method]

    def evaluate(self, expression):
        answer = self.call("Runtime.evaluate", expression=expression, returnByValue=True,
                           awaitPromise=True)
        if "exceptionDetails" in answer:
            raise AssertionError(answer)
        return answer["result"].get("value")

    def settle(self):
        """Waits until what was asked for is painted."""
        self.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")

    def resize(self, width, height):
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=height,
                  deviceScaleFactor=1, mobile=False)

    def prefer(self, scheme):
        self.call("Emulation.setEmulatedMedia",
                  features=[{"name": "prefers-color-scheme", "value": scheme}])

    def open(self, path, view=""):
        self.load("Page.navigate", url=path.as_uri() + view)

    def load(self, method, **params):
        self.events.clear()
        self.call(method, **params)
        while not self.seen("Page.loadEventFired"):
            self.receive()
        self.settle()

    def texts(self, selector):
        return self.evaluate(f"[...document.querySelectorAll({json.dumps(selector)})]"
                             ".filter(e => e.getClientRects().length).map(e => e.textContent)")

    def point_at(self, selector, across=0.5, down=None):
        """Moves the mouse to a share of an element's width, and `down` pixels or half its height."""
        box = self.evaluate(f"(e => (e.scrollIntoView({{block: 'nearest'}}), "
                            f"e.getBoundingClientRect().toJSON()))"
                            f"(document.querySelector({json.dumps(selector)}))")
        point = {"x": box["x"] + across * box["width"], "y": box["y"] + (down or box["height"] / 2)}
        self.call("Input.dispatchMouseEvent", type="mouseMoved", **point)
        self.settle()
        return point

    def click(self, *place):
        point = self.point_at(*place)
        for kind in ("mousePressed", "mouseReleased"):
            self.call("Input.dispatchMouseEvent", type=kind, button="left", clickCount=1, **point)
        self.settle()

    def drag(self, selector, start, end):
        """Between two shares of an element's width."""
        first, last = (self.point_at(selector, across) for across in (start, end))
        for kind, point in ("mousePressed", first), ("mouseMoved", last), ("mouseReleased", last):
            self.call("Input.dispatchMouseEvent", type=kind, button="left", clickCount=1, **point)
        self.settle()

    def choose(self, selector, text):
        """The option of a <select> that shows that text."""
        self.evaluate(f"(e => {{ e.value = [...e.options].find(o => o.text === {json.dumps(text)}).value;"
                      f"e.dispatchEvent(new Event('change')) }})"
                      f"(document.querySelector({json.dumps(selector)}))")
        self.settle()

    def navigate(self, script):
        """Runs a script that changes the address after its #."""
        self.evaluate("new Promise(done => { addEventListener('hashchange', () => done(), {once: true});"
                      f"{script} }})")
        self.settle()

    def screenshot(self, path):
        path.write_bytes(base64.b64decode(self.call("Page.captureScreenshot")["data"]))

    def press(self, key):
        for kind in ("keyDown", "keyUp"):
            self.call("Input.dispatchKeyEvent", type=kind, key=key, text=KEY_TEXTS.get(key, ""),
                      windowsVirtualKeyCode=KEY_CODES.get(key, 0))
        self.settle()

    def search(self, text):
        self.evaluate("document.activeElement.blur()")
        self.press("/")
        self.call("Input.insertText", text=text)
        self.settle()
