"""The report in a real browser."""

import shutil
from pathlib import Path

import pytest

JUGGLING = Path(__file__).parents[2] / "release/stored/bag"
CHARTS = "[...document.querySelectorAll('.chart')]"


@pytest.fixture
def show(eyehand, page, tmp_path):
    def analyze_and_open(*words):
        eyehand("analyze", *words, "--out", "report.html")
        page.context.set_offline(True)
        page.goto((tmp_path / "report.html").as_uri())
        page.wait_for_selector("body.drawn")

    return analyze_and_open


def downloaded(page, name):
    with page.expect_download() as download:
        page.click(f"a[download='{name}']")
    return download.value.path().read_bytes()


def tables_that_scroll_sideways(page):
    too_wide = "boxes => boxes.filter(box => box.scrollWidth > box.clientWidth).length"
    return page.eval_on_selector_all(".scroll", too_wide)


def test_the_report_draws_sorts_and_exports_offline(sample, show, page, tmp_path):
    show(sample, "--csv", "tables")

    assert page.locator(".chart.js-plotly-plot").count() == 5
    assert page.locator(".chart .heatmaplayer image").count() == 1
    assert page.locator("figure:has-text('Landing map') .scatterlayer .point").count() == 3
    assert tables_that_scroll_sideways(page) == 0
    page.click("#shots th:has-text('time_s')")
    assert page.inner_text("#shots tbody tr td:nth-child(4)") == "wide"
    assert downloaded(page, "shots.csv") == (tmp_path / "tables/shots.csv").read_bytes()

    look = "t => [t.name, t.line?.color ?? t.marker.color, t.line?.dash].join()"
    named = "chart.data.filter(t => t.name && t.showlegend !== false)"
    for looks in page.evaluate(f"{CHARTS}.map(chart => {named}.map({look}))"):
        styles = [entry.partition(",")[2] for entry in looks]
        assert len(set(styles)) == len(styles), looks


def test_a_comparison_shares_its_scales_and_names_each_file_once(
    sample, foreign, show, page, tmp_path
):
    def lag_elbow(topic, message):
        if topic == "/joint_states":
            message.position = message.position + [0.1 * (n == "right_elbow") for n in message.name]
        return topic, message

    show(sample, foreign(lag_elbow), "--robot", "humanoid", "--csv", "tables")

    tracking = ".pair:has-text('Paddle tracking error') .chart"
    first, second = page.eval_on_selector_all(tracking, "cs => cs.map(c => c.layout.yaxis.range)")
    assert first == second
    assert first[1] > 20
    names = page.eval_on_selector_all("a[download]", "links => links.map(link => link.download)")
    assert len(names) == len(set(names))
    assert all((tmp_path / "tables" / name).exists() for name in names)
    assert (
        downloaded(page, "second_shots.csv") == (tmp_path / "tables/second_shots.csv").read_bytes()
    )
    assert tables_that_scroll_sideways(page) == 0


def test_on_a_phone_every_plot_is_legible_and_the_page_fits(sample, show, page):
    page.set_viewport_size({"width": 390, "height": 800})

    show(sample)

    assert page.evaluate("document.documentElement.scrollWidth") == 390
    assert min(page.evaluate(f"{CHARTS}.map(chart => chart._fullLayout._size.w)")) > 250


def test_a_cut_bag_keeps_the_whole_runs_figures_apart(show, page, eyehand, tmp_path):
    file = shutil.copytree(JUGGLING, tmp_path / "cut") / "bag.mcap"
    file.write_bytes(file.read_bytes()[: file.stat().st_size // 2])

    show("cut")

    bounces = ".figures:has-text('{}') div:has(dt:text-is('bounces')) dd"
    assert page.inner_text(bounces.format("The whole run")) == "2"
    assert page.inner_text(bounces.format("part of the bag that could be read")) == "0"
    found = eyehand("analyze", "cut", "--json")
    assert (found["bounces"], found["estimated"]["bounces"]) == (2, 0)
    assert "bounces" in found["referee_keys"]
