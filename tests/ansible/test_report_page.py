"""The report's page, in Chromium."""

import re
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from plugins.module_utils import paths
from plugins.module_utils.policy import Policy
from tests import fleet
from tests.fleet import CALM, edited, job, node, status, survey

MARKUP = '</script><!--<img src=x onerror="document.title=1"><b id=injected>&amp; $data \u2028 é'


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def show(browser, tmp_path):
    """Opens the report of some nodes. The page may fetch nothing and log nothing."""
    page, path, events = browser.new_page(), tmp_path / "report.html", []
    page.on("request", lambda request: events.append(request.url))
    page.on("console", lambda message: events.append(message.text))
    page.on("pageerror", lambda error: events.append(error.message))

    def show(nodes):
        path.write_text(fleet.report(nodes)["files"]["corepin-report.html"])
        page.goto(path.as_uri())
        return page

    yield show
    page.close()
    assert set(events) == {path.as_uri()}


def cpus(page, selector):
    """The numbers of these cells."""
    titles = page.locator(f".node .core {selector}").evaluate_all("cells => cells.map(cell => cell.title)")
    return sorted(int(title.split()[1]) for title in titles)


def test_a_thousand_nodes_open_on_their_placement_and_on_what_needs_attention(show):
    page = show(fleet.sample(1000))

    expect(page.locator("#summary .panel").first).to_contain_text("99%Jobs well placed")
    expect(page.locator("#attention h3")).to_have_text(
        [
            *("Unreachable 1 node", "Overlapping jobs 2 jobs on 1 node", "Unpinned jobs 1 job on 1 node"),
            *("Split jobs 1 job on 1 node", "Drift 1 node", "Restart needed 3 nodes"),
        ]
    )
    expect(page.locator("#attention")).to_be_in_viewport(ratio=1)
    expect(page.locator("#overview a")).to_have_count(1000)
    expect(page.locator(".node")).to_have_count(48)
    page.click("#more")
    expect(page.locator(".node")).to_have_count(96)

    page.select_option("#show", "restart_owed")
    expect(page.locator(".node h3")).to_have_text(["node003", "node008", "node013"])
    page.click("#attention a:text('node1000')")
    expect(page.locator(".node")).to_contain_text(["No route to host"])
    page.click("#back")
    expect(page.locator(".node")).to_have_count(3)


def test_512_threads_fit_a_desktop_and_a_phone(show):
    page = show({"huge": node(answer=fleet.busy(fleet.HUGE, 1), machine=fleet.HUGE)})

    assert cpus(page, ".cpu") == list(range(512))
    for label, count in {"Socket": 2, "NUMA": 8, "L3": 32}.items():
        expect(page.locator(".box > small", has_text=label)).to_have_count(count)
    for width in (1280, 380):
        page.set_viewport_size({"width": width, "height": 720})
        boxes = page.locator(".core .cpu").evaluate_all("cells => cells.map(cell => cell.getBoundingClientRect())")
        assert all(box["width"] >= 12 and box["left"] > 0 and box["right"] < width for box in boxes)
        assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_jobs_are_coloured_on_their_cpus(show):
    jobs = [job("1.0", [1, 9]), job("2.0", [2, 3]), job("3.0", [3, 4], user="bob")]
    page = show({"a": node(answer=status(*jobs, excluded_cpus=[0, 8]))})

    def colours():
        cells = [page.locator(f".core .cpu[title^='CPU {cpu}\\a ']") for cpu in (1, 9, 2, 4)]
        seen = [cell.evaluate("cell => getComputedStyle(cell).backgroundImage") for cell in cells]
        return [seen.index(colour) for colour in seen]

    assert (cpus(page, "[style]"), cpus(page, ".reserved"), cpus(page, ".crowded")) == ([1, 2, 3, 4, 9], [0, 8], [3])
    assert colours() == [0, 0, 2, 3]
    page.select_option("#colour", "user")
    assert colours() == [0, 0, 0, 3]
    page.hover("tr:has-text('2.0')")
    assert cpus(page, ":not(.dim)") == [2, 3]


def test_search_finds_nodes_users_and_jobs(show):
    page = show(
        {
            "a": node(answer=status(job("12.0", [1]), job("13.0", [2], user="Bob"))),
            "plain": node(survey(affinity="native", running={"jobs": 2}), fleet.NO_COMMAND),
        }
    )

    expect(page.locator("#attention")).to_contain_text("Nothing.")
    for text, lit in {"bob": [2], "12.": [1]}.items():
        page.fill("#search", text)
        page.click("#jobs a")
        assert cpus(page, ":not(.dim)") == lit
    page.fill("#search", "pla")
    expect(page.locator(".node")).to_contain_text(["2 jobs, on CPUs that no service reports"])
    assert cpus(page, ".unknown") == list(range(16))


def test_a_search_lists_jobs_and_an_exact_id_stands_alone(show):
    jobs = [job("4469.16", [1]), job("4469.1", [4, 5], user="bob"), job("44690.0", [2], user="bobby")]
    page = show({"a": node(answer=status(*jobs)), "b": node(answer=status(job("7.0", [0], user="bob")))})

    def found(text):
        page.fill("#search", text)
        return [row.split("\t") for row in page.locator("#jobs tr:has(td)").all_inner_texts()]

    assert [row[:7] for row in found("4469.1")] == [
        ["4469.1", "bob", "a", "slot1_1", "2 CPUs", "CPUs 4-5", "NUMA node 1"]
    ]
    assert [[row[0] for row in found(text)] for text in ("4469", " Bob ", "bo")] == [
        ["4469.16", "4469.1"],
        ["4469.1", "7.0"],
        ["44690.0", "4469.1", "7.0"],
    ]
    assert not found("nobody")
    expect(page.locator("#notice")).to_have_text("No node, user or job matches.")


def is_clear_of_the_toolbar(page, selector):
    toolbar, box = (page.locator(each).first.bounding_box() for each in (".toolbar", selector))
    return toolbar["y"] + toolbar["height"] <= box["y"] < page.viewport_size["height"]


@pytest.mark.parametrize("width", [1280, 380])
def test_a_jump_to_a_node_shows_it_each_time_and_back_finds_the_place(show, width):
    page = show(fleet.sample(200))
    page.set_viewport_size({"width": width, "height": 720})
    for _ in range(2):
        page.locator("#attention a:text('node017')").press("Enter")
        assert is_clear_of_the_toolbar(page, ".node")
        expect(page.locator(".node")).to_be_focused()
    page.click("#back")
    page.click("#more")
    for go_back in (page.locator("#back").click, page.go_back):
        link = page.locator(".node h3 a:text('node070')")
        link.scroll_into_view_if_needed()
        link.hover()
        before = link.bounding_box()["y"]
        link.click()
        expect(page.locator(".node")).to_have_count(1)
        go_back()
        expect(page.locator(".node")).to_have_count(96)
        expect(link).to_be_focused()
        assert abs(link.bounding_box()["y"] - before) < 40

    page.fill("#search", "alice")
    assert is_clear_of_the_toolbar(page, "#jobs")


def test_a_link_to_an_unknown_node_says_so(show):
    page = show({"a": node()})
    page.evaluate("location.hash = 'no such%'")

    expect(page.locator("#notice")).to_have_text("This report has no node named no such%.")


def test_on_a_phone_a_tap_names_the_job_and_no_range_of_cpus_is_broken(show):
    cpus = [cpu for cpu in range(100, 400) if cpu % 8 < 4]
    page = show({"a": node(answer=status(job("1.0", cpus), machine=fleet.HUGE), machine=fleet.HUGE)})
    page.set_viewport_size({"width": 380, "height": 720})
    page.locator(".core .cpu[style]").first.dispatch_event("click")

    expect(page.locator(".caption")).to_contain_text("1.0 of alice")
    ranges = page.locator("td:nth-child(5) .range")
    expect(ranges).to_have_count(37)
    assert set(ranges.evaluate_all("all => all.map(each => each.getClientRects().length)")) == {1}


def test_the_users_colours_are_explained_and_waiting_jobs_and_loans_are_shown(show):
    answer = status(job("1.0", [0]), job("2.0", [1], user="bob"))
    page = show({"a": node(answer=edited(answer, CALM, {"usage": {"waiting": 2.5}, "borrowed_cpus": [2, 3]}))})
    page.select_option("#colour", "user")

    expect(page.locator("#colours span")).to_have_text(["alice", "bob"])
    key, cell = (
        page.locator(each).last.evaluate("each => each.style.background") for each in ("#colours i", "td .cpu")
    )
    assert key == cell
    expect(page.locator("#summary .panel").nth(1)).to_have_text("1Jobs waiting for a CPU2 CPUs lent to 1 job")
    expect(page.locator(".node")).to_contain_text("2.0 waits for 2.5 CPUs; borrows CPUs 2-3, which no job owns")


def test_a_fleet_that_is_all_unreachable(show):
    page = show({f"n{number}": node(answer=fleet.UNREACHABLE) for number in range(20)})

    page.click("text=and 14 more")
    expect(page.locator("#attention p a")).to_have_count(20)
    assert not any(word in page.inner_text("body") for word in ("undefined", "null", "NaN"))


def test_text_from_nodes_and_jobs_stays_text(show):
    jobs = [job(MARKUP, [0], user=MARKUP, slot=MARKUP), job(MARKUP, reason=MARKUP)]
    page = show({MARKUP: node(survey(notes=[MARKUP]), status(*jobs))})
    page.click("#attention p a")

    expect(page.locator("#back")).to_be_visible()
    expect(page.locator(".node td", has_text=MARKUP)).to_have_count(5)
    assert page.text_content(".node h3") == MARKUP
    assert page.get_attribute(".core [style]", "title") == f"CPU 0\n{MARKUP} of {MARKUP}"
    expect(page.locator("img, #injected")).to_have_count(0)


def ids(page):
    return page.locator("#jobs td:first-child").all_inner_texts()


def test_each_figure_leads_to_its_jobs_and_the_drawing_marks_loans(show):
    answer = status(job("1.0", [0]), job("2.0", [1]), job("3.0", [2], user="bob"))
    answer = edited(answer, {"usage": {"waiting": 2}}, CALM, CALM | {"borrowed_cpus": [1, 3]})
    nodes = dict.fromkeys((f"n{number}" for number in range(1000)), node(answer=fleet.busy(fleet.SMALL, 1)))
    page = show(nodes | {"n731": node(answer=answer)})

    page.locator("#summary .panel").nth(1).locator("b a").click()
    assert ids(page) == ["1.0"]
    page.click("text=2 CPUs lent to 1 job")
    assert ids(page) == ["3.0"]
    expect(page.locator(".node h3")).to_have_text(["n731"])
    assert (cpus(page, ".lent"), cpus(page, ":not(.dim)")) == ([1, 3], [1, 2, 3])
    assert page.get_attribute(".core .lent", "title") == "CPU 1\n2.0 of alice\nlent to 3.0 of bob"


def test_the_job_that_was_searched_for_stays_lit_and_named(show):
    jobs = [job(f"{cpu}.0", [cpu], user="bob" if cpu > 500 else "alice") for cpu in range(512)]
    page = show({"a": node(answer=status(*jobs, machine=fleet.HUGE), machine=fleet.HUGE)})
    page.fill("#search", "bob")
    page.click("#jobs tr:has-text('505.0') a")
    page.locator(".core .cpu").first.hover()

    assert cpus(page, ":not(.dim)") == [505]
    expect(page.locator(".caption")).to_have_text("505.0 of bob: CPU 505")
    expect(page.locator(".caption")).to_be_in_viewport()


def test_the_parts_of_a_figure_add_up(show):
    jobs = [job(f"{cpu}.0", [cpu, cpu + 4]) for cpu in (0, 1, 2, 3, 8)]
    jobs += [job("20.0", [8]), job("21.0", [9]), job("22.0", reason="too early"), job("23.0", reason_code="exempt")]
    page = show({"a": node(answer=status(*jobs))})

    expect(page.locator("#attention")).to_contain_text("Split jobs 5 jobs on 1 node")
    expect(page.locator("#summary small").first).to_have_text(
        "1 of 8, 4 split, 1 overlapping, 1 split and overlapping, 1 unpinned; 1 more exempt"
    )


OLD = {"rc": 0, "stdout": '{"format": 1}', "stderr": ""}


@pytest.mark.parametrize("answer", [fleet.NO_COMMAND, OLD])
def test_what_no_service_has_measured_is_not_good_news(show, answer):
    page = show({"a": node(survey(running={"jobs": 9}), answer), "b": node()})

    expect(page.locator("#summary b").nth(0)).to_have_text("Not measured")
    expect(page.locator("#summary b").nth(1)).to_have_text("Not measured")
    page.click("text=9 jobs on 1 node not measured")
    expect(page.locator(".node h3")).to_have_text(["a"])


def test_a_filter_says_what_it_hides(show):
    page = show(fleet.sample(40))
    page.select_option("#show", "drift")
    page.fill("#search", "4713.0")

    expect(page.locator("#notice")).to_contain_text("The filter hides 1 matching job.")
    page.click("#notice a")
    assert ids(page) == ["4713.0"]


def test_the_address_holds_the_view(show):
    page = show({f"{name}.example.org": each for name, each in fleet.sample(40).items()})
    page.select_option("#show", "split")
    page.fill("#search", "4713")
    page.reload()

    assert (ids(page), page.input_value("#search"), page.input_value("#show")) == (["4713.0"], "4713", "split")
    expect(page.locator("#jobs")).to_be_in_viewport()
    page.click("#jobs a")
    page.reload()
    expect(page.locator(".caption")).to_contain_text("4713.0 of alice")
    for name, meant in {"NODE031.example.org": "node031", "node032": "node032"}.items():
        page.evaluate(f"location.hash = '{name}'")
        expect(page.locator(".node h3")).to_have_text([f"{meant}.example.org"])


def test_a_result_below_the_window_comes_into_view(show):
    page = show(fleet.sample(1000))
    page.evaluate("scrollBy(0, document.getElementById('search').getBoundingClientRect().bottom - innerHeight)")
    page.locator("#search").evaluate("box => box.focus({preventScroll: true})")
    page.keyboard.insert_text("4713.0")

    expect(page.locator("#jobs")).to_be_in_viewport(ratio=1)


def test_on_a_phone_jobs_and_a_tapped_cpu_are_read_in_place(show):
    jobs = job("1.0", [0]), job("2.0", range(101, 400, 2), user="a_rather_long_name")
    page = show({"a": node(answer=status(*jobs, machine=fleet.HUGE), machine=fleet.HUGE)})
    page.set_viewport_size({"width": 360, "height": 400})
    page.locator(".core .cpu").first.click()

    expect(page.locator(".caption")).to_have_text("CPU 0: 1.0 of alice")
    expect(page.locator(".caption")).to_be_in_viewport(ratio=0.9)
    page.fill("#search", "2.0")
    assert page.locator("#jobs").evaluate("panel => panel.scrollWidth <= panel.clientWidth")


def test_the_focus_follows_the_eye(show):
    page = show(fleet.sample(200))
    page.locator("#more").press("Enter")
    expect(page.locator(".node").nth(48)).to_be_focused()
    for _ in range(30):
        page.keyboard.press("Shift+Tab")
        assert is_clear_of_the_toolbar(page, ":focus")

    page.locator("#attention a:text('node023')").press("Enter")
    expect(page.locator(".node td").first).to_be_visible()
    for _ in range(3):
        page.keyboard.press("Tab")
    expect(page.locator("tr:focus")).to_contain_text("4713.0")
    assert cpus(page, ":not(.dim)") == [0, 1, 20, 21]


def test_both_ways_to_pin_and_the_promised_memory_are_shown(show):
    home = {"confine": "numa_node", "shares": [], "cpus": [0, 1, 2, 3, 8, 9, 10, 11], "memory_mb": 2048}
    large = {"for_memory": True, "split": False, "split_caches": False}
    answer = status(job("1.0", [0]), job("2.0", [1]), job("3.0", [2]), job("4.0", [3, 4]))
    answer = edited(answer, home, home, {}, large, confine="numa_node", promised_mb={"0": 4096})
    page = show({"a": node(answer=answer)})

    expect(page.locator("#summary b").first).to_have_text("100%")
    expect(page.locator("#attention")).to_contain_text("Nothing.")
    expect(page.locator(".node header")).to_contain_text("whole NUMA nodes")
    expect(page.locator(".memory")).to_have_text(
        "Memory promised: 4 of 16 GiB in NUMA node 0, 0 of 16 GiB in NUMA node 1"
    )
    expect(page.locator("td:last-child").filter(has_text="NUMA")).to_have_text(
        ["shares its NUMA node"] * 2 + ["its memory needs several NUMA nodes"]
    )


def troubled_fleet():
    """Return nodes on which every figure has something to count, and no two figures count the same."""
    jobs = [job(f"{cpu}.0", [cpu, cpu + 4]) for cpu in (0, 1, 2, 8)]
    jobs += [job("20.0", [8]), job("21.0", [9]), job("22.0", reason="too early"), job("23.0", reason_code="exempt")]
    busy = edited(status(job("30.0", [0]), job("31.0", [1])), {"usage": {"waiting": 2}}, CALM | {"borrowed_cpus": [2]})
    return {
        "mixed": node(answer=status(*jobs)),
        "busy": node(answer=edited(busy, promised_mb={"0": 20992})),
        "native": node(survey(affinity="native", running={"jobs": 9}), fleet.NO_COMMAND),
        "lost": node(answer=fleet.UNREACHABLE),
        "edited": node(survey(installed={fleet.CONFIG: "edited"})),
    }


def test_every_figure_leads_to_exactly_what_it_counts(show):
    page, seen = show(troubled_fleet()), []
    for figure in page.locator("#summary a, #attention h3 a").all():
        page.fill("#search", "21.0")
        figure.click()
        names = page.locator(".node h3").all_inner_texts()
        seen.append((" ".join(figure.inner_text().split()), page.inner_text("#count"), sorted(ids(page)), names))

    unmeasured = ["0.0", "1.0", "2.0", "20.0", "21.0", "22.0", "23.0", "8.0"]
    assert seen == [
        ("33%", "3 jobs on 2 nodes", ["21.0", "30.0", "31.0"], ["busy", "mixed"]),
        ("3 split", "3 jobs on 1 node", ["0.0", "1.0", "2.0"], ["mixed"]),
        ("1 overlapping", "1 job on 1 node", ["20.0"], ["mixed"]),
        ("1 split and overlapping", "1 job on 1 node", ["8.0"], ["mixed"]),
        ("1 unpinned", "1 job on 1 node", ["22.0"], ["mixed"]),
        ("1 more exempt", "1 job on 1 node", ["23.0"], ["mixed"]),
        ("9 jobs on 2 nodes not measured", "9 jobs on 2 nodes", [], ["lost", "native"]),
        ("1", "1 job on 1 node", ["30.0"], ["busy"]),
        ("1 CPU lent to 1 job", "1 job on 1 node", ["31.0"], ["busy"]),
        ("17 jobs on 3 nodes not measured", "17 jobs on 3 nodes", unmeasured, ["lost", "mixed", "native"]),
        ("3", "3 nodes", [], ["edited", "lost", "mixed"]),
        ("2 not known to match the plan", "2 nodes", [], ["edited", "lost"]),
        ("memory overcommitted on 1 node", "1 node", [], ["busy"]),
        ("1 node", "1 node", [], ["lost"]),
        ("2 jobs on 1 node", "2 jobs on 1 node", ["20.0", "8.0"], ["mixed"]),
        ("1 job on 1 node", "1 job on 1 node", ["22.0"], ["mixed"]),
        ("4 jobs on 1 node", "4 jobs on 1 node", ["0.0", "1.0", "2.0", "8.0"], ["mixed"]),
        ("1 node", "1 node", [], ["edited"]),
    ]


def test_a_list_says_which_of_its_jobs_have_no_row(show):
    page = show(troubled_fleet())
    page.click("text=17 jobs on 3 nodes not measured")

    expect(page.locator("#notice")).to_contain_text("No service reports 9 of these jobs")


def test_a_share_of_nothing_leads_nowhere(show):
    page = show({"a": node(answer=status(job("1.0", [0, 4])))})

    expect(page.locator("#summary b").first).to_have_text("0%")
    expect(page.locator("#summary b a", has_text="0%")).to_have_count(0)


def test_a_header_says_what_runs_and_then_what_is_planned(show):
    page = show(
        {
            "a": node(survey(affinity="native", running={"mode": "wrapper", "digest": "old"}, num_cpus=32)),
            "b": node(survey(running={"mode": "stock", "digest": ""}), fleet.NO_COMMAND),
            "c": node(survey(affinity="native", running=None), fleet.NO_COMMAND),
            "d": node(),
            "e": node(survey(texts={paths.POLICY: Policy(confine="numa_node").dumps()})),
        }
    )
    headers = [each.locator("small").all_inner_texts()[1:] for each in page.locator(".node header").all()]

    assert [[line.split(" \u00b7 ")[0] for line in lines if line] for lines in headers] == [
        ["wrapper", "Planned: native, 32 slot CPUs"],
        ["stock", "Planned: wrapper"],
        ["Planned: native, 16 slot CPUs"],
        ["wrapper"],
        ["wrapper", "Planned: whole NUMA nodes"],
    ]
    expect(page.locator("#shapes td").last).to_have_text(
        "wrapper (native planned), stock (wrapper planned), no startd (native planned), wrapper"
    )


@pytest.mark.parametrize("narrow", [("fill", "#search", "bob"), ("select_option", "#show", "well_placed")])
@pytest.mark.parametrize(
    ("link", "lit"),
    [
        (".kind:has-text('Overlapping jobs') p a", [1, 2]),
        (".kind:has-text('Split jobs') p a", [3, 4]),
        (".kind:has-text('Unpinned jobs') p a", list(range(16))),
        (".kind:has-text('Drift') p a", list(range(16))),
        ("#overview a", list(range(16))),
    ],
)
def test_a_finding_lights_its_own_cpus_whatever_was_searched_for(show, narrow, link, lit):
    jobs = [job("1.0", [0], user="bob"), job("2.0", [1, 2]), job("3.0", [2]), job("4.0", [3, 4]), job("5.0")]
    page = show({"a": node(survey(installed={fleet.CONFIG: "edited"}), status(*jobs))})
    action, *arguments = narrow
    getattr(page, action)(*arguments)
    page.click(link)

    assert cpus(page, ":not(.dim)") == lit
    page.reload()
    assert cpus(page, ":not(.dim)") == lit


def place(page):
    """Return all that tells the reader where they are."""
    return {
        "controls": [page.input_value(each) for each in ("#search", "#show")],
        "nodes": page.locator(".node h3").all_text_contents(),
        "jobs": ids(page),
        "unfolded": page.locator(".node:has(details[open]) h3").all_text_contents(),
        "scrolled": pytest.approx(page.evaluate("scrollY"), abs=1),
    }


def follow(page, selector):
    """Click a link, and return the place from which the reader did so."""
    link = page.locator(selector).first
    link.hover()
    left = place(page)
    link.click()
    return left


def is_back_at(page, left):
    return place(page) | {"scrolled": page.evaluate("scrollY")} == left


@pytest.mark.parametrize("width", [1280, 380])
def test_back_and_forward_retrace_every_step(show, width):
    page = show(fleet.sample(200))
    page.set_viewport_size({"width": width, "height": 720})
    page.select_option("#show", "well_placed")
    page.fill("#search", "node0")
    page.click("#more")
    page.click(".node:has(a:text('node060')) summary")
    links = [
        ".node h3 a:text('node070')",
        "#summary b a",
        "#jobs tr:nth-child(150) a",
        "#attention h3 a",
        "#overview a",
    ]
    places = [follow(page, link) for link in links]

    for left in reversed(places):
        page.go_back()
        assert is_back_at(page, left)
    for left in places[1:]:
        page.go_forward()
        assert is_back_at(page, left)


def test_back_after_a_figure_returns_to_the_figure(show):
    page = show(fleet.sample(200))
    left = follow(page, "text=1 unpinned")
    page.go_back()

    assert is_back_at(page, left)
    expect(page.locator("#summary a", has_text="unpinned")).to_be_focused()


@pytest.mark.parametrize("second", ["#attention a:text('node021')", "#overview a"])
def test_back_to_the_list_returns_to_the_last_link_with_the_search_and_filter(show, second):
    page = show(fleet.sample(200))
    page.select_option("#show", "well_placed")
    page.fill("#search", "alice")
    page.click("#more")
    in_the_list = follow(page, "#jobs tr:nth-child(250) a")
    at_the_link = follow(page, second)
    page.click("#back")

    assert is_back_at(page, in_the_list | {"scrolled": at_the_link["scrolled"]})
    expect(page.locator(second).first).to_be_focused()


def test_the_way_back_outlasts_a_reload_a_change_of_colours_and_a_link_to_the_same_node(show):
    page = show(fleet.sample(200))
    page.select_option("#colour", "user")
    page.click("#more")
    link = page.locator(".node h3 a:text('node070')")
    link.hover()
    top = link.bounding_box()["y"]
    link.click()
    page.reload()
    page.select_option("#colour", "id")
    link.click()
    page.click("#back")

    expect(page.locator(".node")).to_have_count(96)
    assert (link.bounding_box()["y"], page.input_value("#colour")) == (pytest.approx(top, abs=1), "id")


@pytest.mark.parametrize("way", ["link", "browser"])
def test_the_way_back_from_a_typed_address(show, way):
    page = show(fleet.sample(200))
    page.fill("#search", "node1")
    page.evaluate("new Promise(done => { addEventListener('scrollend', done); scrollBy(0, 2000) })")
    left = place(page)
    page.evaluate("location.hash = 'node017'")
    expect(page.locator(".node")).to_have_count(1)
    if way == "link":
        page.click("#back")
    else:
        page.go_back()

    assert is_back_at(page, left)


@pytest.mark.parametrize(
    ("borrowed", "words"),
    [
        ([1], "CPU 1 from job 2.0 of bob"),
        ([9], "CPU 9, which no job owns"),
        ([1, 2, 3], "CPUs 1-3 from jobs 2.0 of bob, 3.0 of chen"),
        ([2, 9, 11], "CPU 2 from job 3.0 of chen, and CPUs 9,11, which no job owns"),
    ],
)
def test_a_loan_names_its_cpus_and_their_owners(show, borrowed, words):
    answer = status(job("1.0", [0]), job("2.0", [1], user="bob"), job("3.0", [2, 3], user="chen"))
    page = show({"a": node(answer=edited(answer, {"borrowed_cpus": borrowed}))})

    expect(page.locator(".node > small", has_text="borrows")).to_have_text(f"1.0 borrows {words}")
    expect(page.locator(".node td", has_text="borrows")).to_have_text(f"borrows {words}")


def test_no_number_in_a_jobs_row_stands_without_its_noun(show):
    page = show({"a": node(answer=status(job("1.0", [39]), machine=fleet.HUGE), machine=fleet.HUGE)})

    assert page.locator(".node td").all_inner_texts()[3:6] == ["1 CPU", "CPU 39", "NUMA node 1, L3 cache 4"]


@pytest.mark.parametrize(
    ("promised", "huge_pages", "words"),
    [
        (20992, 0, "20.5 of its 16 GiB"),
        (16400, 0, "16,400 of its 16,384 MiB"),
        (12288, 8192, "12 of its 8 GiB"),
    ],
)
def test_overcommitted_memory_stands_out(show, promised, huge_pages, words):
    facts = fleet.SMALL.topology.to_facts() | {"numa_huge_pages_mb": {"0": huge_pages, "1": 0}}
    page = show({"a": node(answer=edited(status(), promised_mb={"0": promised, "1": 16384}, topology=facts))})
    warning = page.get_by_text(f"NUMA node 0 is promised {words}")

    expect(warning).to_have_css("font-weight", "700")
    expect(warning).not_to_have_css("color", page.evaluate("getComputedStyle(document.querySelector('.memory')).color"))
    expect(page.locator(".memory")).to_have_text("Memory promised: 16 of 16 GiB in NUMA node 1")


def test_the_page_speaks_in_the_fields_words(show):
    text = show(fleet.sample(40)).inner_text("body")

    assert "Restart needed" in text
    assert not re.findall(r"\b(?:claim|look|units?(?! corepin)|owed|held|(?<!NUMA )node \d)\b", text, re.IGNORECASE)
