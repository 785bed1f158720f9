"""A page that stays open while its notes are written."""

import time
from urllib.parse import urlsplit

import pytest
from lab import PUBLISHED, REPOSITORY
from playwright.sync_api import expect

LONG = PUBLISHED + "WORD @{nowhere} {{ mean() }}\n\n" + "A paragraph.\n\n" * 200


@pytest.fixture
def page(browser):
    """Unlike `open_page`, it lets requests fail."""
    with browser.new_context() as context:
        yield context.new_page()


def test_a_page_says_that_the_server_is_down_and_reloads_when_it_is_back(lab, page):
    lab.record("demo", PUBLISHED + "First.")
    address = lab.serve("--watch")
    page.goto(address + "runs/demo/")
    lab.processes[-1].terminate()
    lab.processes[-1].wait()
    expect(page.locator("#_problems")).to_contain_text("The server is down")
    lab.edit("runs/demo/notes.md", "First", "Second")
    lab.start("imsyn-site", "serve", "--watch", "--port", urlsplit(address).port)
    expect(page.locator("article")).to_contain_text("Second.", timeout=60_000)
    expect(page.locator("#_problems")).to_be_hidden()


@pytest.mark.parametrize("seconds_empty", [0, 0.15, 1.5])
def test_a_page_keeps_its_place_and_state_through_hasty_and_slow_saves(lab, page, seconds_empty):
    notes = lab.record("demo", LONG).path / "notes.md"
    page.goto(lab.serve("--watch") + "runs/demo/")
    page.locator("#_problems summary").click()
    page.mouse.wheel(0, 5000)
    page.wait_for_function("scrollY === 5000")

    notes.write_text("")
    page.wait_for_timeout(1000 * seconds_empty)
    for number in range(5):
        notes.write_text(LONG.replace("WORD", f"Save{number}"))
        time.sleep(0.01)
    expect(page.locator("article")).to_contain_text("Save4", timeout=30_000)
    expect(page.locator("#_problems")).to_contain_text("nowhere")
    expect(page.locator("#_problems")).to_have_js_property("open", False)
    page.wait_for_function("scrollY === 5000")


def test_a_mistake_in_a_template_shows_in_the_browser_until_it_is_mended(lab, page):
    lab.record("demo", PUBLISHED + "It is {{ mean() }}.")
    page.goto(lab.serve("--watch") + "runs/demo/")
    template = (REPOSITORY / "templates/pieces.html").read_text()
    line = template.count("\n", 0, template.index('class="live"')) + 1
    lab.write("site_src/templates/pieces.html", template.replace('class="live"', "{{ slip }}").encode())
    expect(page.locator("#_problems")).to_contain_text(
        f"pieces.html:{line}: the template failed", timeout=30_000
    )
    lab.edit("site_src/templates/pieces.html", "{{ slip }}", 'class="mended"')
    expect(page.locator(".mended")).to_have_text("2.00", timeout=30_000)
    expect(page.locator("#_problems")).to_be_hidden()
