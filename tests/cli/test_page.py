# SPDX-License-Identifier: GPL-2.0-or-later
"""The exported page, in headless Chromium."""
import itertools

import pytest
from selenium.webdriver import Keys

from browsers import MATCH, Chromium, Page, assert_figures_are_the_reports, running, wait_until
from contention import crowded_host
from fixtures import TEXT, domain, samples
from stacks import HOSTILE, escaped, hostile_host, kernel, small_host, stack

SECOND = 10**9
MIDNIGHT = 1772323200


@pytest.fixture(scope="module")
def browser():
    with running(Chromium()) as chromium:
        yield chromium


@pytest.fixture
def show(browser, make_session, tmp_path):
    """Opens a session's page.  Afterwards it must have logged nothing and fetched nothing."""
    def open_page(lines, *options):
        session = make_session(*lines)
        session.run("export", "--format=html", "-o", tmp_path / "page.html", *options)
        page = Page(browser, (tmp_path / "page.html").as_uri())
        page.session = session
        return page

    yield open_page
    browser.emulate()
    browser.assert_quiet()


def test_summary_timeline_and_colours(show):
    page = show(small_host())
    assert page.texts("#title, #facts dd") == ["rack7", "10 s", "0.20 of 1", "0.80", "20.0%", "1,000", "3",
                                               "90.0%"]
    assert page.texts("#domains b") == ["web", "db"]
    assert page.texts("#domains small")[1] == "17% user · 48% kernel · 35% Xen"

    for across, text in ((0.2, "web: 0.2"), (0.8, "web: 0.00 CPUs")):
        page.use_mouse(page.spot("#domains canvas", across))
        assert page.text("#tip b").startswith(text)

    strongest = [colour.index(max(colour)) for colour in map(page.colour, ("memcpy", "main", "alpha"))]
    assert strongest == [0, 1, 2]


def test_widths_and_shares_go_by_weight(show):
    code = kernel("heavy", "light")
    page = show([domain(1, "web"), code.image("vmlinux", 1), stack(10, 1, code["heavy"], period=3000),
                 stack(10, 1, code["light"], period=1000)])
    assert page.box("heavy")["width"] == pytest.approx(3 * page.box("light")["width"])
    assert page.rows("symbols", "self", "samples") == [("75.00%", "10"), ("25.00%", "10")]


def test_the_host_has_all_its_cpus_whatever_was_lost_or_filtered(show):
    lines = [{"type": "session", "source": "nmi-timer", "rate": 100, "cpus": 2}, domain(1, "web"),
             domain(2, "db"), stack(300, 1, kernel("a")["a"]), stack(100, 1, {"mode": "user", "ip": "0x1"}),
             {"type": "lost", "domid": 1, "count": 100}, {"type": "filtered", "domid": 2, "count": 700},
             {"type": "end", "elapsed_ns": 10**10}]
    page = show(lines)
    assert page.column("cpus", "domains") == ["0.70", "0.50"] and page.facts()["Busy CPUs"] == "1.20 of 2"

    page = show(lines, "--mode=user")
    assert (page.facts()["Busy CPUs"], page.facts()["Of these, selected"]) == ("1.20 of 2", "0.10")
    assert "0.50 CPUs in all" in page.text("#domains small")


def test_zoom(show):
    page = show(small_host())
    whole = page.box("all")["width"]
    assert page.box("alpha")["width"] == pytest.approx(whole * 80 / 200)
    page.use_mouse(page.spot_of("alpha"))
    assert "80 samples, 50 of them its own" in page.text("#tip")

    page.zoom("alpha")
    assert [box["name"] for box in page.boxes()] == \
        ["all", "web", "server", "main", "serve", "syscall", "alpha", "hypercall", "grant_copy", "memcpy"]
    assert page.box("memcpy")["width"] == pytest.approx(whole * 30 / 80)
    page.click("#reset")
    assert page.box("gamma")["width"] == pytest.approx(whole * 70 / 200)


def test_after_a_zoom_the_table_and_the_search_are_of_what_is_shown(show):
    page = show(small_host())
    page.zoom("alpha")
    assert page.rows("symbols", "name", "self")[:2] == [("alpha", "62.50%"), ("memcpy", "37.50%")]
    assert "gamma" not in page.symbols()
    assert page.search("memcpy") == "30 samples match, 37.5%"
    page.press(Keys.ESCAPE)
    assert page.search("serve") == "80 samples match, 100.0%"


def test_search(show):
    page = show(small_host())
    plain = page.colour("memcpy")
    assert page.search("MEMC") == "40 samples match, 20.0%"
    assert page.symbols() == ["memcpy"] and page.colour("memcpy") != plain
    page.press(Keys.ESCAPE)
    assert page.colour("memcpy") == plain
    assert page.search("/^(parse|main)$/") == "110 samples match, 55.0%"


def test_a_search_that_is_wrong_or_endless_says_so(show):
    code = kernel("a_very_long_name_of_a_function_that_does_not_end_so", "spin_lock")
    page = show([domain(1, "web"), code.image("vmlinux", 1),
                 *(stack(1, 1, code[name]) for name in code.names)])
    assert page.search("/(evtchn/") == "Not a regular expression: unterminated group"
    page.press(Keys.ESCAPE)
    assert page.search(r"/^(\w+_?)+lock$/").startswith("That expression takes too long")
    assert len(page.symbols()) == 2
    page.press(Keys.ESCAPE)
    assert page.search("/lock$/") == "1 samples match, 50.0%"


def test_a_domain_filters_everything_and_idle_is_a_choice(show):
    page = show(small_host())
    page.click("#domains tbody button", 1)
    assert {box["name"] for box in page.boxes()} == \
        {"all", "db", "[user]", "syscall", "gamma", "[cut short]", "delta"}
    assert page.symbols()[:2] == ["gamma", "delta"] and set(page.column("domain")) == {"db"}
    page.click("#all-domains")
    assert set(page.column("domain")) == {"web", "db"}
    page.click("#idle")
    assert page.rows("symbols", "name", "self")[0] == ("[idle]", "80.00%")


def test_the_table_sorts_and_counts_recursion_once(show):
    page = show(small_host(), "--domain=web")
    assert "filtered to 115 samples" in page.text("#subtitle")
    assert page.symbols()[:3] == ["alpha", "memcpy", "parse"]
    page.click("#symbols th[data-key=total] button")
    assert page.symbols()[0] == "main" and dict(page.rows("symbols", "name", "total"))["parse"] == "17.39%"
    page.click("#symbols th[data-key=name] button")
    assert page.symbols() == sorted(page.symbols())
    page.click("#symbols th[data-key=name] button")
    assert page.symbols()[0] == "syscall"


def test_a_drag_gives_the_graph_and_the_tables_of_those_seconds(show):
    page = show(small_host())
    page.drag("#domains canvas", 0.55, 0.95)
    assert set(page.column("domain")) == {"db"} and "web" not in {box["name"] for box in page.boxes()}
    assert page.range_options() == ["--since", "@5.4", "--until", "@9.6"]
    assert not page.texts("[aria-pressed=true]")
    page.click("#all-time")
    assert set(page.column("domain")) == {"web", "db"}


@pytest.mark.parametrize("start, end", [(0.05, 0.35), (0.33, 0.77), (0.61, 0.99)])
def test_a_range_has_the_figures_of_the_report(show, start, end):
    page = show(crowded_host())
    page.drag("#overview", start, end)
    assert assert_figures_are_the_reports(page, page.session) >= 3


def test_a_burst_of_ticks_reads_no_more_than_the_host_has(show):
    """Two guests share one CPU, and the ticks of the first half come late, all in the second."""
    code = kernel("spin")
    page = show([{"type": "session", "source": "nmi-timer", "rate": 100, "cpus": 1},
                 {"type": "end", "elapsed_ns": 10 * SECOND}, domain(1, "web"), domain(2, "db"),
                 *(stack(1, 1 + tick % 2, code["spin"], time_ns=5 * SECOND + tick * SECOND // 200)
                   for tick in range(1000))])
    page.drag("#overview", 0.55, 0.95)
    assert page.session.report(*page.range_options())["busy_cpus"] == 1
    assert page.facts()["Busy CPUs"] == "1.00 of 1" and page.column("cpus", "domains") == ["0.50", "0.50"]


def test_a_last_step_of_one_tick_is_no_peak(show):
    code = kernel("spin")
    page = show([{"type": "session", "source": "nmi-timer", "rate": 100, "cpus": 1},
                 {"type": "end", "elapsed_ns": 10 * SECOND + 2000000}, domain(1, "web"),
                 *(stack(1, 1, code["spin"], time_ns=tick * SECOND // 50 + 1000000) for tick in range(501))])
    chart = page.place("#overview")
    middle, last = (page.pixels("#overview", x, chart["height"] - 2, 1, 1)[0][3]
                    for x in (chart["width"] / 2, chart["width"] - 2))
    assert (middle, last) == (255, 0)


def test_findings_waits_and_back_ends(show):
    page = show(crowded_host())
    assert page.texts("#findings span") == [finding["text"] for finding in page.session.report()["findings"]]
    assert page.rows("waits", "name", "cause", "vcpus")[:3] == [
        ("held", "a CPU, held by its cap", "0.75"), ("db", "its disk", "0.60"),
        ("web", "a CPU, behind batch", "0.30")]
    assert page.column("running", "waits")[2] == "75% crunch"
    assert page.rows("backends", "name", "service", "cpus") == [("db", "network", "0.20"),
                                                                ("db", "disk", "0.05")]
    page.click("#backends tbody button")
    assert page.symbols() == ["xenvif_poll"]

    # web waits only in the second half.
    page.click("#domains th[data-key=name] button")
    page.click("#domains th[data-key=name] button")
    width = page.place("#domains canvas")["width"]
    alphas = [page.pixels("#domains canvas", across * width, 39, 1, 1)[0][3] / 255 for across in (0.25, 0.75)]
    assert alphas == pytest.approx([0, 0.8], abs=0.01)


def night_with_a_burst():
    """From 22:00, at 1 Hz so that it is small.  The burst begins at 03:12:40."""
    code, began = kernel("calm", "storm"), 5 * 3600 + 12 * 60 + 40
    return [{"type": "session", "source": "nmi-timer", "rate": 1, "cpus": 4, "started": MIDNIGHT - 7200},
            domain(1, "web"), code.image("vmlinux", 1), {"type": "end", "elapsed_ns": 8 * 3600 * SECOND},
            *(stack(1, 1, code["calm"], time_ns=second * SECOND) for second in range(5, 8 * 3600, 10)),
            *(stack(3, 1, code["storm"], time_ns=second * SECOND) for second in range(began, began + 20))]


@pytest.mark.parametrize("zone, clock, day",
                         [("UTC", "03:12:40", "03-01"), ("Asia/Kolkata", "08:42:40", "09:00")])
def test_a_burst_in_a_night_can_be_seen_and_has_its_clock_time(show, browser, zone, clock, day):
    browser.emulate(zone=zone)
    page = show(night_with_a_burst())
    for chart in ("#overview", "#domains canvas"):
        top = [x for x, pixel in enumerate(page.pixels(chart, y=1, height=1)) if pixel[3]]
        assert len(top) >= 2 and top[0] / page.place(chart)["width"] == pytest.approx(18760 / 28800,
                                                                                      abs=0.004)
    assert day in page.texts("#overview-axis span") and page.text("#peak") == f"Peak: 3.10 CPUs at {clock}"

    page.click("#peak")
    assert page.text("#all-time").startswith(f"× {clock} to ") and page.facts()["Duration"] == "20 s"
    assert page.rows("symbols", "name", "samples") == [("storm", "60"), ("calm", "2")]


def what_is_shown(page):
    return (page.boxes(), page.rows("symbols", "name", "self"), page.facts(),
            page.texts("#matched, #calls li"),
            page.evaluate("return document.getElementById('search').value"),
            page.texts("[aria-pressed=true]"))


def test_the_view_is_in_the_address(show, browser):
    page = show(small_host())
    views = []
    for step in (lambda: page.drag("#overview", 0.01, 0.45), lambda: page.click("#domains tbody button"),
                 lambda: page.zoom("serve"), lambda: page.search("a"),
                 lambda: page.click("#symbols th[data-key=name] button"),
                 lambda: page.click("#symbols tbody button")):
        views.append(what_is_shown(page))
        step()
        assert what_is_shown(page) != views[-1]

    last, address = what_is_shown(page), page.evaluate("return location.href")
    browser.reload()
    assert what_is_shown(page) == last
    while views:
        browser.back()
        assert what_is_shown(page) == views.pop()
    assert what_is_shown(Page(browser, address)) == last


def test_a_damaged_address_shows_what_it_can(show, browser):
    page = show(small_host())
    opening, address = page.boxes(), page.evaluate("return location.href")
    for choices in ("zoom=99999&domain=-4&function=1.x&range=9-2",
                    "zoom=x&sort=%&range=-&function=999.0&order=z"):
        assert Page(browser, f"{address}#{choices}").boxes() == opening


def test_the_keyboard_alone_reaches_frames_rows_and_ranges(show):
    def tab_to(selector):
        for _ in range(60):
            page.press(Keys.TAB)
            if page.evaluate("return document.activeElement.matches(arguments[0])", selector):
                return
        pytest.fail(f"{selector} never takes the focus")

    page = show(small_host())
    tab_to("#overview")
    page.press(Keys.ARROW_UP + Keys.ARROW_RIGHT)
    assert page.facts()["Duration"] == "4.8 s"
    page.press(Keys.ESCAPE)
    tab_to("#flame")
    page.press(Keys.ARROW_DOWN + Keys.ARROW_RIGHT)
    assert page.text("#tip b") == "db"
    page.press(Keys.ENTER)
    assert set(page.column("domain")) == {"db"}
    page.press(Keys.ARROW_DOWN * 3 + "c")
    assert page.text("#calls-name") == "gamma"
    tab_to("#symbols tbody button")
    page.press(Keys.ARROW_DOWN + Keys.ENTER)
    assert page.text("#calls-name") == "delta"


@pytest.mark.parametrize("width", [500, 820, 1120])
def test_a_narrow_window_keeps_the_names(show, browser, width):
    browser.emulate(width=width)
    page = show(crowded_host())
    page.click("#symbols tbody button")
    assert page.place("#symbols td[data-key=name]")["width"] > 0.15 * width + 70
    assert page.place("#domains canvas")["width"] > 0.2 * width
    assert page.evaluate("return document.documentElement.scrollWidth <= innerWidth")


def luminance(pixel):
    linear = [part / 255 / 12.92 if part < 11 else ((part / 255 + 0.055) / 1.055) ** 2.4
              for part in pixel[:3]]
    return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2]


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_every_label_is_legible_after_a_zoom_and_a_search(show, browser, scheme):
    browser.emulate(scheme=scheme)
    page = show(small_host())
    page.zoom("syscall")
    for query in ("", "grant"):
        page.search(query)
        for box in page.boxes():
            pixels = page.pixels("#flame", box["x"] - box["width"] / 2 + 4, box["y"] - 7, 40, 14)
            levels = sorted(map(luminance, pixels))
            assert all(pixel[3] == 255
                       for pixel in pixels) and (levels[-1] + 0.05) / (levels[0] + 0.05) >= 4.5, box


def test_a_thinly_spread_function_shows_who_calls_it(show):
    code = kernel("thin", "wide", "lock", "copy", *(f"caller_{i}" for i in range(40)))
    page = show([domain(1, "web"), code.image("vmlinux", 1), stack(8000, 1, code["wide"]),
                 *(stack(1, 1, code[f"caller_{i}"], code["lock" if i < 30 else "copy"], code["thin"])
                   for i in range(40))])
    assert "thin" not in {box["name"] for box in page.boxes()} and MATCH not in page.pixels("#flame")
    page.click("#symbols tbody button", page.symbols().index("thin"))
    assert MATCH in page.pixels("#flame")
    assert page.texts("#callers li") == ["75.0%lock",
                                         "25.0%copy"] and page.texts("#callees li") == ["100.0%its own code"]

    page.click("#callers li button")
    assert page.text("#calls-name") == "lock" and page.texts("#callees li") == ["100.0%thin"]
    assert page.texts("#callers li")[-1] == "83.3%25 more"


def many_domains(count):
    """The nth is busy in its own twentieth of a second, and the first all the time."""
    lines = [{"type": "session", "source": "nmi-timer", "rate": 100, "cpus": 64},
             {"type": "end", "elapsed_ns": 20 * SECOND},
             *(samples(10, 1, time_ns=tick * SECOND // 100) for tick in range(0, 2000, 2))]
    for domid in range(1, count + 1):
        lines += [domain(domid, f"customer-production-eu-west-1-frontend-{domid:04}"),
                  samples(1 + domid % 7, domid, time_ns=domid * SECOND // 51)]
    return lines


def test_forty_domains_can_be_seen_sorted_and_found(show):
    page = show(many_domains(40))
    pane = page.place(".lanes")
    assert pane["height"] / page.place("#domains tbody tr")["height"] > 24
    assert page.evaluate("""return [...document.querySelectorAll("#domains .shortenable")].every(
        name => name.lastChild.getBoundingClientRect().right <= name.getBoundingClientRect().right + 1)""")
    assert any(pixel[3] for pixel in page.pixels("#domains tbody tr:last-child canvas", height=1))
    page.click("#scale")
    assert not any(pixel[3] for pixel in page.pixels("#domains tbody tr:last-child canvas", height=1))

    page.click("#domains th[data-key=name] button")
    assert [name[-2:] for name in page.texts("#domains b")] == [f"{number:02}" for number in range(1, 41)]
    page.click("#find")
    page.press("end-003")
    assert len(page.texts("#domains b")) == 10


def test_a_thousand_domains_cost_no_more_than_the_lanes_that_are_shown(show):
    page = show(many_domains(1000))
    assert len(page.texts("#domains canvas")) == 50
    page.click("#find")
    page.press("0777")
    page.click("#domains tbody button")
    assert page.rows("symbols", "samples", "domain") == [("1", "customer-production-eu-west-1-frontend-0777")]


def test_names_stay_text(show):
    page = show(hostile_host())
    names = [escaped(name) for name in reversed(HOSTILE)]
    assert page.texts("#domains b") == page.symbols()[:len(names)] == page.column("image")[
        :len(names)] == names
    assert page.text("#title") == HOSTILE[0] and HOSTILE[2] in page.texts("#warnings li")
    page.use_mouse(page.spot_of(HOSTILE[2]))
    assert page.text("#tip b") == HOSTILE[2]
    page.click("#symbols tbody button", names.index(HOSTILE[2]))
    assert page.text("#calls-name") == HOSTILE[2] and len(page.texts("script")) == 2 and not page.texts("img")


def test_a_session_without_stacks_or_times(show):
    page = show([domain(1, "web"), kernel("alpha").image("vmlinux", 1), samples(5, 1, TEXT)])
    assert [box["name"] for box in page.boxes()] == ["all", "web", "vmlinux", "alpha"]
    assert page.text("#subtitle").endswith("the samples have no times")


def test_an_empty_session(show):
    assert "0 samples" in show([{"type": "session"}]).text("#warnings")


def test_a_hundred_thousand_stacks_cost_no_more_to_draw_than_fits_the_window(show):
    code = kernel(*(f"f{level}_{i}" for level in range(3) for i in range(100)))
    paths = itertools.product(range(10), range(100), range(100))
    page = show([{"type": "session", "source": "nmi-timer", "rate": 1000, "cpus": 1}, domain(1, "web"),
                 {"type": "end", "elapsed_ns": 100 * SECOND}, code.image("vmlinux", 1),
                 *(stack(1, 1, *(code[f"f{level}_{i}"] for level, i in enumerate(path)),
                         time_ns=number * 10**6)
                   for number, path in enumerate(paths))])
    assert len(page.boxes()) < 2000 and len(page.texts("*")) < 1500
    assert page.search("f2_42") == "1,000 samples match, 1.0%"
    page.zoom("f0_3")
    page.zoom("f1_7")
    assert page.box("f2_42")["width"] == pytest.approx(page.box("all")["width"] / 100)
    page.press(Keys.ESCAPE * 2)
    page.drag("#overview", 0.51, 0.59)
    assert [box["name"] for box in page.boxes() if box["name"].startswith("f0")] == ["f0_5"]


def test_a_comparison_colours_what_changed_by_more_than_noise(browser, make_session, tmp_path):
    def host(name, domid, version, **counts):
        code = kernel("entry", "grew", "shrank", "same", "gone")
        return make_session(
            domain(domid, "web"), code.image(f"vmlinux-{version}", domid),
            {"type": "session", "source": "nmi-timer", "rate": 100, "cpus": 1},
            {"type": "end", "elapsed_ns": 10 * SECOND},
            *(stack(count, domid, code["entry"], code[function]) for function, count in counts.items()),
            name=name)

    old = host("old", 1, "6.1", grew=100, shrank=400, same=400, gone=100)
    host("new", 2, "6.12", grew=400, shrank=195, same=405)
    old.run("diff", "old", "new", "--format=html", "-o", tmp_path / "diff.html")
    page = Page(browser, (tmp_path / "diff.html").as_uri())

    assert page.rows("changes", "name", "old", "new", "verdict") == [
        ("grew", "10.00%", "40.00%", "more"), ("shrank", "40.00%", "19.50%", "less"),
        ("gone", "10.00%", "0.00%", "gone"), ("same", "40.00%", "40.50%", "noise")]
    reds = {name: page.colour(name)[0] - page.colour(name)[2] for name in ("grew", "shrank", "gone", "same")}
    assert reds["grew"] > 50 and reds["gone"] < reds["shrank"] < -50 and abs(reds["same"]) < 15
    assert page.box("gone")["width"] == pytest.approx(page.box("all")["width"] / 20)
    page.use_mouse(page.spot_of("grew"))
    assert "From 10.00% to 40.00%: +30.00" in page.text("#tip")
    page.click("#changes tbody button")
    wait_until(lambda: page.column("name", "changes") == ["grew"])
    browser.assert_quiet()
