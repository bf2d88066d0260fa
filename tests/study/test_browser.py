"""Participants in headless Chromium. Screenshots are left in pytest's temporary folders."""

import io
import itertools
import shutil

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import sync_playwright

from simfw.study.database import Database
from simfw.study.stimuli import read_stimuli

CHROMIUM = shutil.which("chromium")
pytestmark = [pytest.mark.slow, pytest.mark.skipif(not CHROMIUM, reason="chromium is not on the PATH")]

DESKTOP = {"viewport": {"width": 1366, "height": 768}}
TABLET = {"viewport": {"width": 820, "height": 1180}, "device_scale_factor": 2, "has_touch": True, "is_mobile": True}


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


def fill_in_the_form(page, link):
    page.goto(link)
    page.select_option("[name=specialization]", "surgeon")
    page.select_option("[name=lifetime_scans]", "less than 200")
    page.fill("[name=scans_per_week]", "2.5")
    with page.expect_navigation():
        page.keyboard.press("Enter")


def wait_until_ready(page):
    page.wait_for_selector("html:not(.waiting)", state="attached")


def assert_on_screen(page, pictures, scale):
    """Each image pixel is a square of screen pixels with its very grey, and the circle is red."""
    screen = np.asarray(Image.open(io.BytesIO(page.screenshot())).convert("RGB")).astype(int)
    corners = page.evaluate(
        "[...document.images].map(i => i.getBoundingClientRect()).map(r => [r.y, r.x].map(v => v * devicePixelRatio))"
    )
    for k, (pixels, corner) in enumerate(zip(pictures, corners, strict=True)):
        expected = pixels.repeat(scale, 0).repeat(scale, 1)
        # The browser moves an image to a whole pixel.
        nearby = [np.rint(corner).astype(int) + shift for shift in itertools.product((-1, 0, 1), repeat=2)]
        views = [screen[top : top + expected.shape[0], left : left + expected.shape[1]] for top, left in nearby]
        [is_red] = [red for view in views if ((red := view[..., 0] > view[..., 1]) | (view[..., 1] == expected)).all()]
        assert is_red.any() == (k == 0)
        if k == 0:
            rows, columns = is_red.nonzero()
            circle = (np.array([columns.mean(), rows.mean()]) + 0.5) / scale - 0.5, np.ptp(rows) / 2 / scale
    return [*circle[0], circle[1]]


@pytest.mark.parametrize("device", [DESKTOP, TABLET], ids=["desktop", "tablet"])
def test_a_whole_run(browser, device, folder, serve, tmp_path):
    """The desktop uses the keyboard, and every fifth time the mouse; the tablet is tapped."""
    with Database.create(tmp_path / "study", read_stimuli(folder), 1) as database:
        _, address = serve(database.path)
        page, faults, given = browser.new_page(**device), [], []
        page.on("pageerror", faults.append)
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        # Sooner than for a person: the pause against double clicks has its own test.
        page.add_init_script("const later = setTimeout; window.setTimeout = (action) => later(action, 0);")
        fill_in_the_form(page, database.everyone()[0].link(address))

        def use(selector, index, key, number):
            if device is DESKTOP and number % 5:
                page.keyboard.press(key)
            else:
                box = page.locator(selector).nth(index).bounding_box()
                press = page.touchscreen.tap if device is TABLET else page.mouse.click
                press(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)

        for number in range(1, 125):
            wait_until_ready(page)
            question = database.question(1, number)
            if number in (1, 70, 114):
                with page.expect_navigation():
                    use(".primary", 0, "Enter", number)
                wait_until_ready(page)
                stimulus = database.stimuli.images[question.image]
                pictures = [stimulus.reference, *(stimulus.patches[method] for method in question.methods)]
                circle = assert_on_screen(page, pictures, device.get("device_scale_factor", 1))
                assert circle == pytest.approx(stimulus.circle, abs=1.6)
                page.screenshot(path=tmp_path / f"{question.questionnaire}.png")
            if question.questionnaire == "paired":
                side = number % 2
                given.append((1 - side, side))
                last = (".patches button", side, ["a", "b", "ArrowLeft", "ArrowRight"][number % 4])
            elif question.questionnaire == "rating":
                grade = number * 7 // 3 % 5
                given.append((grade - 2,))
                last = (".grades button", grade, str(grade + 1))
            else:
                order = np.random.default_rng(number).permutation(4).tolist()
                for place in order:
                    use(".ranked button", place, "abcd"[place], number)
                given.append(tuple(order.index(place) + 1 for place in range(4)))
                last = (".primary", 0, "Enter")
            with page.expect_navigation():
                use(*last, number)
        assert page.inner_text("h1") == "Thank you"
        assert ([answer.values for answer in database.responses().answers], faults) == (given, [])
        page.goto(database.organiser_link(address))
        assert "Finished: 1 of 1" in page.inner_text("main")
        with page.expect_download() as download:
            page.click("text=Download")
        assert len(download.value.path().read_text(encoding="utf-8").splitlines()) == 1 + 69 + 44 + 44
        page.close()


def test_double_click_back_reload_and_a_held_key_answer_nothing(browser, database, serve):
    link = database.everyone()[0].link(serve(database.path)[1])
    laptop = ["--force-device-scale-factor=1.25", "--window-size=1200,800"]
    browser = browser.browser_type.launch(executable_path=CHROMIUM, args=laptop)
    page = browser.new_page(no_viewport=True)
    page.clock.install()
    page.clock.pause_at(4e9)  # so that a busy machine cannot stretch the double click

    def settle():
        page.clock.run_for(500)
        wait_until_ready(page)

    def assert_answered(count):
        page.wait_for_timeout(200)
        assert (database.everyone()[0].answered, f"{count} of 47" in page.inner_text("header")) == (count, True)

    fill_in_the_form(page, link)
    page.goto(f"{link}?begin=1")
    settle()
    box = page.locator(".patches button").first.bounding_box()
    with page.expect_navigation():
        page.mouse.dblclick(box["x"] + 30, box["y"] + 30)
    page.clock.run_for(400)
    page.mouse.click(box["x"] + 30, box["y"] + 30)  # a slow double click, whose second half meets the next page
    assert_answered(1)
    settle()
    with page.expect_navigation():
        page.keyboard.down("b")
    settle()
    page.keyboard.down("b")
    page.keyboard.up("b")
    assert_answered(2)
    page.go_back()
    assert_answered(2)
    page.reload()
    assert_answered(2)

    assert page.evaluate("devicePixelRatio") == 1.25
    question = database.question(1, 3)
    stimulus = database.stimuli.images[question.image]
    assert_on_screen(page, [stimulus.reference, *(stimulus.patches[method] for method in question.methods)], 1)

    database.save_answers(1, 3, [((1, 0), 1)] * 25 + [((0,), 1)] * 16)
    page.goto(f"{link}?begin=44")
    settle()
    for key in ["c", "a", "Backspace", "b", "d", "b", "Enter"]:
        page.keyboard.press(key)
    assert [select.input_value() for select in page.locator("select").all()] == ["", "", "1", "3"]
    assert_answered(43)
    browser.close()


def test_the_forms_work_without_scripts(browser, database, serve):
    link = database.everyone()[0].link(serve(database.path)[1])
    page = browser.new_page(java_script_enabled=False)
    fill_in_the_form(page, link)
    database.save_answers(1, 1, [((1, 0), 1)] * 27 + [((0,), 1)] * 16)
    page.reload()
    page.click("text=Begin")
    for letter, rank in zip("ABCD", "3142", strict=True):
        page.get_by_label(f"Rank of patch {letter}").select_option(rank)
    with page.expect_navigation():
        page.click("text=Save this ranking")
    assert database.responses().answers[-1].values == (3, 1, 4, 2)
    page.close()
