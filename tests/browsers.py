# SPDX-License-Identifier: GPL-2.0-or-later
"""A page in a headless browser, used with a mouse and a keyboard."""
import contextlib
import itertools
import json
import os
import shutil
import socket
import subprocess
import time

from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.remote.command import Command

MATCH = (0xee, 0x7f, 0xe0, 255)  # The colour of what a search has found.
FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
         "--disable-component-update", "--disable-sync", "--disable-dev-shm-usage",
         "--host-resolver-rules=MAP * ~NOTFOUND"]


def find_program(name):
    path = shutil.which(name)
    assert path, f"{name} is not on the PATH"
    return path


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


class Chromium:
    def __init__(self):
        options = webdriver.ChromeOptions()
        options.binary_location = find_program("chromium")
        for flag in FLAGS + ["--no-sandbox"] * (os.geteuid() == 0):
            options.add_argument(flag)
        options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
        self.driver = webdriver.Chrome(service=Service(find_program("chromedriver")), options=options)
        self.evaluate, self.navigate = self.driver.execute_script, self.driver.get
        self.back, self.reload, self.close = self.driver.back, self.driver.refresh, self.driver.quit
        self.emulate()

    def emulate(self, width=1400, scheme="light", zone="UTC"):
        self.driver.set_window_size(width, 1200)
        self.driver.execute_cdp_cmd("Emulation.setEmulatedMedia",
                                    {"features": [{"name": "prefers-color-scheme", "value": scheme}]})
        self.driver.execute_cdp_cmd("Emulation.setTimezoneOverride", {"timezoneId": zone})

    def perform(self, source):
        self.driver.execute(Command.W3C_ACTIONS, {"actions": [source]})

    def assert_quiet(self):
        """Since the last call, it has logged nothing and fetched nothing but pages."""
        events = [json.loads(entry["message"])["message"] for entry in self.driver.get_log("performance")]
        assert self.driver.get_log("browser") == []
        assert all(event["params"]["request"]["url"].startswith(("file:", "data:,", "blob:"))
                   for event in events if event["method"] == "Network.requestWillBeSent")


class Firefox:
    """Debian has no geckodriver, so this speaks Marionette: JSON, each after its length and a colon."""

    def __init__(self, profile):
        (profile / "user.js").write_text('user_pref("marionette.port", 0);\n')
        self.process = subprocess.Popen(
            [find_program("firefox-esr"), "--headless", "--marionette", "--offline", "--profile", profile],
            env={**os.environ, "HOME": str(profile), "TZ": "UTC"},
            stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        port = profile / "MarionetteActivePort"
        wait_until(lambda: port.exists() and port.read_text())
        self.stream = socket.create_connection(("127.0.0.1", int(port.read_text()))).makefile("rwb")
        self.receive()
        self.call("NewSession")
        self.call("SetWindowRect", width=1400, height=1200)

    def receive(self):
        length = b"".join(itertools.takewhile(bytes.isdigit, iter(lambda: self.stream.read(1), b"")))
        return json.loads(self.stream.read(int(length)))

    def call(self, command, **parameters):
        request = json.dumps([0, 1, f"WebDriver:{command}", parameters]).encode()
        self.stream.write(b"%d:%s" % (len(request), request))
        self.stream.flush()
        _, _, error, result = self.receive()
        assert not error, error
        return result

    def evaluate(self, script, *arguments):
        return self.call("ExecuteScript", script=script, args=arguments, sandbox=None)["value"]

    def navigate(self, url):
        self.call("Navigate", url=url)

    def back(self):
        self.call("Back")

    def reload(self):
        self.call("Refresh")

    def perform(self, source):
        self.call("PerformActions", actions=[source])

    def close(self):
        self.stream.close()
        self.process.kill()
        self.process.wait()


@contextlib.contextmanager
def running(browser):
    try:
        yield browser
    finally:
        browser.close()


class Page:
    def __init__(self, browser, url):
        self.browser = browser
        self.evaluate = browser.evaluate
        browser.navigate("about:blank")
        browser.navigate(url)

    def texts(self, selector):
        return self.evaluate("return [...document.querySelectorAll(arguments[0])].map(e => e.textContent)",
                             selector)

    def text(self, selector):
        return self.texts(selector)[0]

    def column(self, key, table="symbols"):
        return self.texts(f"#{table} td[data-key={key}]")

    def rows(self, table, *keys):
        return list(zip(*(self.column(key, table) for key in keys)))

    def symbols(self):
        return self.column("name")

    def facts(self):
        return dict(zip(self.texts("#facts dt"), self.texts("#facts dd")))

    def place(self, selector, index=0):
        """It is scrolled into sight."""
        return self.evaluate("""const found = document.querySelectorAll(arguments[0])[arguments[1]];
            found.scrollIntoView({block: "nearest"});
            return found.getBoundingClientRect().toJSON()""", selector, index)

    def use_mouse(self, *steps):
        """Each is a place, or "Down" or "Up"."""
        self.browser.perform({"type": "pointer", "id": "mouse", "actions": [
            {"type": f"pointer{step}", "button": 0} if isinstance(step, str) else
            {"type": "pointerMove", "x": round(step[0]), "y": round(step[1]), "duration": 0}
            for step in steps]})

    def spot(self, selector, across=0.5, index=0):
        place = self.place(selector, index)
        return place["x"] + across * place["width"], place["y"] + place["height"] / 2

    def click(self, selector, index=0):
        self.use_mouse(self.spot(selector, index=index), "Down", "Up")

    def drag(self, selector, start, end):
        self.use_mouse(self.spot(selector, start), "Down", self.spot(selector, end), "Up")

    def press(self, keys):
        self.browser.perform({"type": "key", "id": "keyboard", "actions": [
            {"type": motion, "value": key} for key in keys for motion in ("keyDown", "keyUp")]})

    def search(self, query):
        self.click("#search")
        self.press(query)
        wait_until(lambda: self.text("#matched") != "Searching…")
        return self.text("#matched")

    def boxes(self):
        """What is drawn, as name, middle and width."""
        return self.evaluate("""return flame.boxes.map(box => ({name: tree.frameOf(box.node).name,
            x: box.x + box.width / 2, y: (box.row + 0.5) * ROW_HEIGHT, width: box.width}))""")

    def box(self, name):
        return next(box for box in self.boxes() if box["name"] == name)

    def spot_of(self, name):
        box, canvas = self.box(name), self.place("#flame")
        return canvas["x"] + box["x"], canvas["y"] + box["y"]

    def zoom(self, name):
        self.use_mouse(self.spot_of(name), "Down", "Up")

    def pixels(self, selector, x=0, y=0, width=None, height=None):
        """Of a canvas, row by row, each as red, green, blue and alpha."""
        values = self.evaluate("""const [selector, x, y, width, height] = arguments;
            const canvas = document.querySelector(selector);
            const copy = new OffscreenCanvas(width ?? canvas.width, height ?? canvas.height).getContext("2d");
            copy.drawImage(canvas, -x, -y);
            return [...copy.getImageData(0, 0, copy.canvas.width, copy.canvas.height).data]""",
                               selector, int(x), int(y), width, height)
        return list(zip(*[iter(values)] * 4))

    def colour(self, name):
        """Of a pixel above the label."""
        box = self.box(name)
        return self.pixels("#flame", box["x"], box["y"] - 9, 1, 1)[0][:3]

    def range_options(self):
        """Of the command that the page shows for its range."""
        return self.text("#command").split()[-4:]


def assert_figures_are_the_reports(page, session, *options):
    """Counts are equal, and the rest to the last digit that the page shows, or within one of it."""
    def number(text):
        return float(text.replace(",", "").rstrip("%"))

    report = session.report("--waits", *options, *page.range_options())
    entries = {"(Xen itself)" if entry["domid"] == 0x7fff else entry["domain"]: entry
               for entry in report["domains"]}
    entries["(Xen itself)"]["cpus"] = entries["(Xen itself)"]["xen_cpus"]
    assert number(page.facts()["Samples"]) == report["samples"] > 0
    for name, cpus, waiting, blocked in zip(page.texts("#domains b"), *(
            page.column(key, "domains") for key in ("cpus", "waiting", "blocked"))):
        for key, text in (("cpus", cpus), ("waiting", waiting), ("blocked", blocked)):
            expected = entries.get(name, {}).get(key) or 0
            assert abs(number(text.replace("–", "0")) - expected) <= 0.011, (name, key)

    shown = {(name, cause.removeprefix("a CPU, behind ")): number(seconds)
             for name, cause, seconds in page.rows("waits", "name", "cause", "seconds")}
    for wait in report["waits"]:
        key = wait["domain"], wait["behind"] or "a CPU, held by its cap"
        assert key in shown or wait["seconds"] < max(0.006 * report["seconds"],
                                                     min(shown.values(), default=0)) or wait["cause"] == "xen"
        assert abs(shown.get(key, wait["seconds"]) - wait["seconds"]) <= 0.011
    for guest in set(page.column("name", "backends")):
        parts = [number(cpus) for name, cpus in page.rows("backends", "name", "cpus") if name == guest]
        assert abs(sum(parts) - entries[guest]["backend_cpus"]) <= 0.011 * len(parts)

    page.click("#idle")
    rows = {(row["domain"], row["image"], row["symbol"]): row
            for row in session.report(*options, *page.range_options())["rows"]}
    compared = 0
    for *key, samples, share in page.rows("symbols", "domain", "image", "name", "samples", "self"):
        if tuple(key) in rows:
            compared += 1
            assert number(samples) == rows[tuple(key)]["samples"]
            assert abs(number(share) - rows[tuple(key)]["percent"]) <= 0.011
    page.click("#idle")
    return compared
