# SPDX-License-Identifier: GPL-2.0-or-later
"""The page of real recordings, in Chromium and in Firefox."""
import pytest
from selenium.webdriver import Keys

from browsers import MATCH, Chromium, Firefox, Page, assert_figures_are_the_reports, running
from checks import on_hosts


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def browser(request, tmp_path_factory):
    with running(Chromium() if request.param == "chromium"
                 else Firefox(tmp_path_factory.mktemp("profile"))) as it:
        yield it


def open_page(browser, session, directory):
    session.run("export", "--format=html", "-o", directory / "page.html")
    return Page(browser, (directory / "page.html").as_uri())


@on_hosts("waits_credit2", "waits")
def test_a_range_has_the_waits_of_the_report(evidence, browser, tmp_path):
    session = evidence.session("neighbour")
    page = open_page(browser, session, tmp_path)
    assert page.text("#findings span").startswith("shop waited for a CPU")
    page.drag("#overview", 0.4, 0.9)
    assert assert_figures_are_the_reports(page, session) >= 10
    assert page.rows("waits", "name", "cause")[0] == ("shop", "a CPU, behind batch")


@on_hosts("devices", "waits")
def test_from_a_range_to_the_callers_of_a_function(evidence, browser, tmp_path):
    session = evidence.session("one")
    page = open_page(browser, session, tmp_path)
    page.drag("#domains canvas", 0.2, 0.7)
    assert assert_figures_are_the_reports(page, session) >= 10

    page.click("#backends tbody button")
    served = sum(session.counts("domain", "--serves", "left", "--in-stack", "xenvif_tx_action",
                                *page.range_options()).values())
    assert page.search("/^xenvif_tx_action$/").startswith(f"{served:,} samples match")
    page.click("#symbols tbody button")
    assert page.text("#callers li").endswith("xenvif_poll")

    browser.reload()
    assert page.text("#calls-name") == "xenvif_tx_action"
    page.press(Keys.ESCAPE * 4)
    assert page.evaluate("return location.hash") == ""


@on_hosts("devices", "waits")
def test_a_comparison_shows_which_guest_now_loads_dom0(evidence, browser, tmp_path):
    evidence.session("left").run("diff", "left", "right", "--format=html", "-o", tmp_path / "diff.html")
    page = Page(browser, (tmp_path / "diff.html").as_uri())
    for guest, sign in (("right", "+"), ("left", "\u2212")):
        page.search(f"[for {guest}]")
        canvas = page.place("#flame")
        across = [x for x, pixel in enumerate(page.pixels("#flame", y=41, height=1)) if pixel == MATCH]
        page.use_mouse((canvas["x"] + across[len(across) // 2], canvas["y"] + 50))
        assert f"CPUs: {sign}" in page.text("#tip") and "noise" not in page.text("#tip")
        page.press(Keys.ESCAPE)
