import re

import pytest
from axe_playwright_python.sync_playwright import Axe
from lab import PUBLISHED, static_server
from playwright.sync_api import expect

expect.set_options(timeout=20_000)

RUN = "runs/demo/index.html"
PAGES = [
    "index.html",
    "runs/index.html",
    "runs/later/index.html",
    "investigations/scaling.html",
    "about.html",
]
PAGES += ["hypotheses.html", "graph.html", "how-to-read.html", "404.html", RUN]


def serious_findings(page):
    violations = Axe().run(page).response["violations"]
    return [
        (page.url, each["id"], each["nodes"][0]["html"])
        for each in violations
        if each["impact"] in ("serious", "critical")
    ]


@pytest.mark.parametrize("width", [360, 1280])
@pytest.mark.parametrize("theme", ["light", "dark"])
def test_every_kind_of_page_is_accessible_and_fits_the_screen(open_page, site, theme, width):
    page = open_page("about:blank", viewport={"width": width, "height": 800}, color_scheme=theme)
    for path in PAGES:
        page.goto(site + path)
        page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
        if path == RUN:
            expect(page.locator(".plot .legend")).to_be_visible()
            page.locator("#effect .prose a").focus()
            expect(page.get_by_role("tooltip")).to_be_visible()
        assert serious_findings(page) == []
        assert page.evaluate("document.documentElement.scrollWidth") <= width, path
    page.keyboard.press("/")
    page.get_by_role("searchbox").fill("aardvark")
    expect(page.locator(".search li")).to_have_count(2)
    assert serious_findings(page) == []


def test_search_lands_on_the_block(open_page, site):
    page = open_page(site + "about.html")
    page.get_by_role("button", name="Search").click()
    page.get_by_role("searchbox").fill("confirm")
    hit = page.locator(".search li")
    expect(hit.locator("strong [data-by=llm]")).to_have_text("The aardvark <script>effect</script>")
    expect(hit.locator("mark")).to_have_text("confirms")
    page.keyboard.press("Enter")
    expect(page).to_have_url(f"{site}{RUN}#effect")
    expect(page.locator("#effect")).to_be_in_viewport()


def test_search_joins_the_parts_of_a_large_index(open_page, lab, monkeypatch):
    monkeypatch.setattr("imsyn.site.search.index.MAX_PAGES_IN_A_PART", 2)
    lab.write("site_src/site.yaml", "title: Lab\n")
    for number in range(12):
        lab.record(f"r{number}", f"{PUBLISHED}::: result Found {number}\nwalrus\n:::\n")
    lab.site("build")
    lab.edit("runs/r5/notes.md", "walrus", "seal")
    lab.site("build")
    with static_server(lab.root) as address:
        page = open_page(f"{address}build/index.html")
        page.keyboard.press("/")
        page.get_by_role("searchbox").fill("walrus")
        expect(page.locator(".search")).to_contain_text("11 pages match")
        page.get_by_role("button", name="More results").click()
        expect(page.locator(".search strong")).to_have_count(11)
        assert set(page.locator(".search strong").all_inner_texts()) == {
            f"Found {n}" for n in range(12) if n != 5
        }


def test_previews_show_on_hover_and_on_focus(open_page, site):
    page = open_page(site + "runs/later/index.html")
    preview = page.get_by_role("tooltip")
    page.locator("#built .prose a").first.hover()
    expect(preview.locator(".prose[data-by=llm]")).to_contain_text("An aardvark confirms")
    page.keyboard.press("Escape")
    expect(preview).to_be_hidden()
    page.goto(site + RUN)
    page.locator(".live").focus()
    expect(preview).to_contain_text("demo: best of score, arm narrow, lr=2\nseeds 42: ")


def test_the_graph_shows_referrers_by_depth_and_an_investigation(open_page, site):
    page = open_page(site + RUN)
    page.locator("#wins").get_by_role("link", name="graph").click()
    expect(page.locator(".graph h2")).to_have_text(
        ["Here", "Referenced by directly", "Referenced by (depth 1)"]
    )
    expect(page.locator(".graph .ref")).to_have_text(
        ["Wide wins", "The aardvark <script>effect</script>", "Built on it"]
    )
    expect(page.locator(".graph svg > path")).to_have_count(2)
    page.goto(site + "investigations/scaling.html")
    page.get_by_role("link", name="See how these claims").click()
    expect(page.locator(".graph .ref")).to_have_count(2)


def test_the_graph_stays_short_around_a_block_that_everything_cites(open_page, lab):
    citing = "".join(f"::: result R{number}\n@{{hub}}\n:::\n" for number in range(300))
    lab.page_of(f"::: result Hub {{#hub}}\n:::\n{citing}")
    page = open_page((lab.root / "build" / RUN).as_uri())
    page.locator("#hub").get_by_role("link", name="graph", exact=True).click()
    expect(page.locator(".graph li")).to_have_count(8)
    page.get_by_role("button", name="293 more").click()
    expect(page.locator(".graph li")).to_have_count(22)


def test_the_chart_loads_on_request_and_draws_each_seed(open_page, site, notebook):
    page = open_page(site + RUN)
    assert page.evaluate("typeof Plotly") == "undefined"
    page.get_by_text("Interactive chart").click()
    expect(page.locator(".legendtext")).to_have_text(["narrow", "<b>wide"])
    metrics = notebook.runs()[0].metrics

    def traces():
        return {trace["name"]: trace["y"] for trace in page.evaluate("document.querySelector('.plot').data")}

    assert len(traces()) == 8
    assert traces()["narrow, seed 43"] == [metrics["narrow", lr, 43]["score"] for lr in (1, 2)]
    page.get_by_label("Over").select_option("training steps")
    expect(page.locator(".xtitle")).to_have_text("training steps")
    assert traces()["narrow, seed 43"] == pytest.approx(
        [metrics["narrow", 2, 43]["score"] * s / 3 for s in (1, 2, 3)]
    )


def test_the_run_list_filters_and_sorts(open_page, site):
    page = open_page(site + "runs/index.html")
    ids = page.locator("#_runs tbody small")
    expect(ids).to_have_text(["later", "demo"])
    page.get_by_role("button", name="best").click()
    expect(ids).to_have_text(["demo", "later"])
    page.get_by_label("Status").select_option("interrupted")
    page.reload()
    expect(ids).to_have_text(["later"])
    page.get_by_label("Status").select_option("")
    page.get_by_label("Investigation").select_option("scaling")
    expect(ids).to_have_text(["demo"])
    page.get_by_label("From").fill("2026-07-21")
    expect(ids).to_have_count(0)


def test_copying_enlarging_and_the_theme_switch(open_page, site):
    page = open_page(site + RUN, color_scheme="light")
    page.locator("#wins .anchor").click()
    expect(page.locator("#wins .anchor")).to_have_text("Copied")
    assert page.evaluate("navigator.clipboard.readText()") == f"{site}{RUN}#wins"
    page.locator("#_replicate button").last.click()
    expect(page.locator("#_replicate button").last).to_have_text("Copied")
    assert page.evaluate("navigator.clipboard.readText()") == "imsyn exp run experiment.yaml"
    page.locator("#_figures img").first.click()
    expect(page.locator("dialog img")).to_be_visible()
    page.keyboard.press("Escape")
    page.get_by_label("Switch between light and dark").click()
    page.reload()
    expect(page.locator("body")).to_have_css("background-color", "rgb(22, 24, 28)")
    assert (
        page.evaluate("src => Object.assign(new Image(), {src}).decode()", site + "static/icon.svg") is None
    )


def test_llm_text_differs_in_type_and_is_announced(open_page, site):
    page = open_page(site + RUN)
    theirs, ours = page.locator("#effect .prose"), page.locator("#wins .prose")
    expect(theirs).to_have_css("font-family", re.compile(", serif$"))
    expect(theirs).to_have_css("border-left-style", "dotted")
    expect(ours).to_have_css("font-family", re.compile("sans-serif$"))
    assert "Drafted by an LLM" in theirs.aria_snapshot() and "By the author" in theirs.aria_snapshot()
    assert "LLM" not in ours.aria_snapshot()


def test_reading_works_from_disk_without_javascript(open_page, notebook):
    page = open_page((notebook.root / "build/index.html").as_uri(), java_script_enabled=False)
    page.get_by_role("link", name="It does").click()
    expect(page.locator("#effect .prose")).to_have_css("border-left-style", "dotted")
    expect(page.get_by_role("button")).to_have_count(0)
    page.locator("#effect").get_by_text("Referenced by (1 direct)").click()
    page.locator("#effect").get_by_role("link", name="Built on it").click()
    expect(page).to_have_url(re.compile("runs/later/index.html#built$"))


def test_from_disk_search_says_that_it_needs_a_server(open_page, notebook):
    page = open_page((notebook.root / "build" / RUN).as_uri())
    page.get_by_role("button", name="Search").click()
    expect(page.locator(".search")).to_contain_text("needs a web server")


def test_the_404_page_is_styled_at_any_depth(open_page, site, notebook):
    page = open_page("about:blank", color_scheme="dark")
    page.route("**/lost", lambda route: route.fulfill(path=notebook.root / "build/404.html"))
    page.goto(site + "a/b/c/lost")
    expect(page.locator("body")).to_have_css("background-color", "rgb(22, 24, 28)")


def test_a_save_reloads_the_page_and_errors_show_in_it(lab, open_page):
    lab.write("site_src/site.yaml", "title: Lab\n")
    lab.record("demo", PUBLISHED + "First.")
    page = open_page(lab.serve("--watch") + RUN)
    lab.write("runs/demo/notes.md", PUBLISHED + "Second @{<b>nowhere}.")
    expect(page.locator("article")).to_contain_text("Second")
    expect(page.locator("#_problems")).to_contain_text(
        "notes.md:4: nothing in the notebook is called `<b>nowhere`"
    )
    lab.write("runs/demo/notes.md", "A draft about walruses.")
    expect(page.locator("article")).to_contain_text("walruses")
    expect(page.locator("#_problems")).to_be_hidden()
    page.keyboard.press("/")
    page.get_by_role("searchbox").fill("walrus")
    expect(page.locator(".search li")).to_contain_text("A draft about walruses.")
