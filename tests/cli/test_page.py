# SPDX-License-Identifier: GPL-2.0-or-later
"""The exported page, used with a mouse and a keyboard in headless Chromium."""
import itertools
import json
import os
import shutil

import pytest
from selenium import webdriver
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By

from fixtures import TEXT, domain, samples
from stacks import HOSTILE, escaped, hostile_host, kernel, small_host, stack

FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
         "--disable-component-update", "--disable-sync", "--disable-dev-shm-usage", "--window-size=1400,1200",
         "--host-resolver-rules=MAP * ~NOTFOUND"]


def find_program(name):
    path = shutil.which(name)
    assert path, f"{name} is not on the PATH"
    return path


def start_browser():
    options = webdriver.ChromeOptions()
    options.binary_location = find_program("chromium")
    for flag in FLAGS + ["--no-sandbox"] * (os.geteuid() == 0):
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    return webdriver.Chrome(service=Service(find_program("chromedriver")), options=options)


@pytest.fixture(scope="module")
def browser():
    with start_browser() as driver:
        yield driver


class Page:
    def __init__(self, browser):
        self.browser = browser
        self.evaluate = browser.execute_script

    def find(self, selector):
        return self.browser.find_element(By.CSS_SELECTOR, selector)

    def texts(self, selector):
        return self.evaluate("return [...document.querySelectorAll(arguments[0])].map(e => e.textContent)",
                             selector)

    def column(self, number):
        return self.texts(f"#symbols td:nth-child({number})")

    def symbols(self):
        return self.column(4)

    def boxes(self):
        """What is drawn, as name, middle and width."""
        return self.evaluate("""return flame.boxes.map(box => ({name: profile.frameOf(box.node).name,
            x: box.x + box.width / 2, y: (box.row + 0.5) * ROW_HEIGHT, width: box.width}))""")

    def box(self, name):
        return next(box for box in self.boxes() if box["name"] == name)

    def colour(self, name):
        """Of a pixel above the label."""
        box = self.box(name)
        return self.evaluate("""const copy = new OffscreenCanvas(1, 1).getContext("2d");
            copy.drawImage(flame.canvas, -arguments[0], -arguments[1]);
            return [...copy.getImageData(0, 0, 1, 1).data]""", int(box["x"]), int(box["y"]) - 9)[:3]

    def point_at(self, name):
        box, origin = self.box(name), self.evaluate("return flame.canvas.getBoundingClientRect()")
        actions = ActionChains(self.browser, duration=0)
        actions.w3c_actions.pointer_action.move_to_location(origin["x"] + box["x"], origin["y"] + box["y"])
        return actions

    def escape(self):
        ActionChains(self.browser).send_keys(Keys.ESCAPE).perform()


@pytest.fixture
def show(browser, make_session, tmp_path):
    """Opens a session's page.  Afterwards it must have logged nothing and fetched nothing."""
    path = tmp_path / "page.html"

    def open_page(lines, *options):
        make_session(*lines).run("export", "--format=html", "-o", path, *options)
        browser.get("about:blank")
        browser.get_log("performance")
        browser.get(path.as_uri())
        return Page(browser)

    yield open_page
    events = [json.loads(entry["message"])["message"] for entry in browser.get_log("performance")]
    assert browser.get_log("browser") == []
    assert {event["params"]["request"]["url"] for event in events
            if event["method"] == "Network.requestWillBeSent"} - {"data:,"} == {path.as_uri()}


def test_summary_timeline_and_colours(show):
    page = show(small_host())
    assert page.texts("#title, #facts dd") == ["rack7", "10 s", "0.20 of 1", "0.80", "20.0%", "1,000", "3",
                                               "90.0%"]
    assert page.texts("#domains b") == ["web", "db"]
    assert page.texts("#domains small")[1] == "17% user · 48% kernel · 35% Xen"

    chart = page.find("#domains svg")
    for offset, text in ((-0.3, "web: 0.2"), (0.3, "web: 0.00 CPUs")):
        ActionChains(page.browser, duration=0).move_to_element_with_offset(
            chart, offset * chart.size["width"], 0).perform()
        assert page.find("#tip b").text.startswith(text)

    strongest = [colour.index(max(colour)) for colour in map(page.colour, ("memcpy", "main", "alpha"))]
    assert strongest == [0, 1, 2]


def test_widths_and_shares_go_by_weight(show):
    code = kernel("heavy", "light")
    page = show([domain(1, "web"), code.image("vmlinux", 1), stack(10, 1, code["heavy"], period=3000),
                 stack(10, 1, code["light"], period=1000)])
    assert page.box("heavy")["width"] == pytest.approx(3 * page.box("light")["width"])
    assert (page.column(1), page.column(3)) == (["75.00%", "25.00%"], ["10", "10"])


def test_the_host_has_all_its_cpus_whatever_was_lost_or_filtered(show):
    lines = [{"type": "session", "source": "nmi-timer", "rate": 100, "cpus": 2}, domain(1, "web"),
             domain(2, "db"), stack(300, 1, kernel("a")["a"]), stack(100, 1, {"mode": "user", "ip": "0x1"}),
             {"type": "lost", "domid": 1, "count": 100}, {"type": "filtered", "domid": 2, "count": 700},
             {"type": "end", "elapsed_ns": 10**10}]
    page = show(lines)
    assert page.texts("#domains .number") == ["0.70", "0.50"] and "1.20 of 2" in page.texts("#facts dd")

    page = show(lines, "--mode=user")
    facts = dict(zip(page.texts("#facts dt"), page.texts("#facts dd")))
    assert (facts["Busy CPUs"], facts["Of these, selected"]) == ("1.20 of 2", "0.10")
    assert "0.50 CPUs in all" in page.texts("#domains small")[0]


def test_zoom(show):
    page = show(small_host())
    whole = page.box("all")["width"]
    assert page.box("alpha")["width"] == pytest.approx(whole * 80 / 200)
    page.point_at("alpha").perform()
    assert "80 samples, 50 of them its own" in page.find("#tip").text

    page.point_at("alpha").click().perform()
    assert [box["name"] for box in page.boxes()] == \
        ["all", "web", "server", "main", "serve", "syscall", "alpha", "hypercall", "grant_copy", "memcpy"]
    assert page.box("memcpy")["width"] == pytest.approx(whole * 30 / 80)
    page.find("#reset").click()
    assert page.box("gamma")["width"] == pytest.approx(whole * 70 / 200)


def test_search(show):
    page = show(small_host())
    plain = page.colour("memcpy")
    page.find("#search").send_keys("MEMC")
    assert page.find("#matched").text == "40 samples match, 20.0%"
    assert page.symbols() == ["memcpy"] and page.colour("memcpy") != plain
    page.escape()
    assert page.colour("memcpy") == plain

    page.find("#search").send_keys("/^(parse|main)$/")
    assert page.find("#matched").text == "110 samples match, 55.0%"
    page.escape()
    page.find("#search").send_keys("/(/")
    assert page.symbols() == []
    page.escape()
    page.find("#symbols tbody tr").click()
    assert page.symbols() == ["gamma"]


def test_a_domain_filters_everything_and_idle_is_a_choice(show):
    page = show(small_host())
    page.find("#domains button:nth-child(2)").click()
    assert {box["name"] for box in page.boxes()} == \
        {"all", "db", "[user]", "syscall", "gamma", "[cut short]", "delta"}
    assert page.symbols()[:2] == ["gamma", "delta"] and set(page.column(7)) == {"db"}
    page.find("#all-domains").click()
    assert set(page.column(7)) == {"web", "db"}
    page.find("#idle").click()
    assert (page.symbols()[0], page.column(1)[0]) == ("[idle]", "80.00%")


def test_the_table_sorts_and_counts_recursion_once(show):
    page = show(small_host(), "--domain=web")
    assert "filtered to 115 samples" in page.find("#subtitle").text
    assert page.symbols()[:3] == ["alpha", "memcpy", "parse"]
    page.find("th[data-key=total]").click()
    assert page.symbols()[0] == "main" and dict(zip(page.symbols(), page.column(2)))["parse"] == "17.39%"
    page.find("th[data-key=name]").click()
    assert page.symbols() == sorted(page.symbols())
    page.find("th[data-key=name]").click()
    assert page.symbols()[0] == "syscall"


def test_names_stay_text(show):
    page = show(hostile_host())
    names = [escaped(name) for name in reversed(HOSTILE)]
    assert page.texts("#domains b") == page.symbols()[:len(names)] == page.column(6)[:len(names)] == names
    assert page.find("#title").text == HOSTILE[0] and HOSTILE[2] in page.texts("#warnings li")
    page.point_at(HOSTILE[2]).perform()
    assert page.find("#tip b").text == HOSTILE[2]
    assert len(page.texts("script")) == 2 and not page.texts("img")


def test_a_session_without_stacks_or_times(show):
    page = show([domain(1, "web"), kernel("alpha").image("vmlinux", 1), samples(5, 1, TEXT)])
    assert [box["name"] for box in page.boxes()] == ["all", "web", "vmlinux", "alpha"]
    assert page.find("#axis").text == "The samples have no times"


def test_an_empty_session(show):
    assert "0 samples" in show([{"type": "session"}]).find("#warnings").text


def test_a_hundred_thousand_stacks_cost_no_more_to_draw_than_fits_the_window(show):
    code = kernel(*(f"f{level}_{i}" for level in range(3) for i in range(100)))
    paths = itertools.product(range(10), range(100), range(100))
    page = show([domain(1, "web"), code.image("vmlinux", 1),
                 *(stack(1, 1, *(code[f"f{level}_{i}"] for level, i in enumerate(path))) for path in paths)])
    assert len(page.boxes()) < 2000 and len(page.texts("*")) < 1000
    page.find("#search").send_keys("f2_42")
    assert page.find("#matched").text == "1,000 samples match, 1.0%"
    page.point_at("f0_3").click().perform()
    page.point_at("f1_7").click().perform()
    assert page.box("f2_42")["width"] == pytest.approx(page.box("all")["width"] / 100)
