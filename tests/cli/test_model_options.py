"""Per-model options, from configuration sections and from sidecar files."""

import numpy
import pytest

from harness import run, write_fan

HOLD = ("--interval", 9999)
SHOP = """text = Shop
[chair]
model = cube
text = Chair, 99 EUR
background = navy
[watch]
text = Watch, 349 EUR
model = triangle
model = rgb-cube
rotate = 90
[lamp]
model = cube
[screen]
shading = flat
"""


@pytest.fixture
def write(tmp_path):
    def write_file(name, text):
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return write_file


@pytest.fixture
def products(tmp_path):
    directory = tmp_path / "products"
    directory.mkdir()
    for triangle_count, name in enumerate(["chair", "lamp.v2", "watch"], 1):
        write_fan(directory / f"{name}.obj", triangle_count)
    return directory


def list_options(running, *names):
    """Steps once through the playlist, and returns the model and the named options of each entry."""
    rows = []
    for _ in range(running.status()["model_count"]):
        status = running.status()
        rows.append((status["model"].rpartition("/")[2], *(status["options"][name] for name in names)))
        running.request("next")
    return rows


def test_a_section_applies_to_its_own_models(start, write):
    running = start(*HOLD, "--config", write("shop.conf", SHOP))
    assert list_options(running, "text", "background", "rotate", "shading") == [
        ("cube", "Chair, 99 EUR", "navy", "90", "flat"), ("triangle", "Watch, 349 EUR", "#000000", "90", "flat"),
        ("rgb-cube", "Watch, 349 EUR", "#000000", "90", "flat"), ("cube", "Shop", "#000000", "90", "flat")]


@pytest.mark.parametrize("text, models", [
    ("model = cube\ntext = a\n[b]\nmodel = triangle\ntext = last\n", ["cube", "triangle"]),
    ("[a]\nmodel = cube\nmodel = triangle\ntext = a\n[b]\ntext = last\n", ["cube", "triangle"]),
    ("model = cube\ntext = a\n[b]\nconfig = part.conf\n", ["triangle"]),
    ("config = whole.conf\ntext = a\nconfig = whole.conf\n", ["rgb-cube"]),
])
def test_sections_have_no_effect_unless_two_name_a_model(start, write, text, models):
    write("part.conf", "model = triangle\ntext = last\n")
    write("whole.conf", "[main]\nmodel = rgb-cube\ntext = last\n")
    running = start(*HOLD, "--config", write("shop.conf", text))
    assert list_options(running, "text") == [(model, "last") for model in models]


def test_a_section_may_include_its_options(start, write):
    write("a.conf", "model = cube\ntext = A\n")
    write("b.conf", "model = triangle\ntext = B\n")
    running = start(*HOLD, "--config", write("shop.conf", "[a]\nconfig = a.conf\n[b]\nconfig = b.conf\n"))
    assert list_options(running, "text") == [("cube", "A"), ("triangle", "B")]


def test_later_arguments_and_ctl_override_a_section(start, write):
    running = start(*HOLD, "--text", "Early", "--config", write("shop.conf", SHOP), "--background", "red")
    assert list_options(running, "text", "background")[0] == ("cube", "Chair, 99 EUR", "red")
    running.request("set", "text", "Closed")
    assert {text for _, text in list_options(running, "text")} == {"Closed"}


@pytest.mark.parametrize("frame_count, options", [
    (2, ["cube", "--angles", "5,6,7", "--text", "A"]),
    (3, ["triangle", "--up", "z", "--color", "red", "--distance", 5]),
    (7, ["triangle", "--up", "z", "--color", "red", "--distance", 5]),
    (8, ["cube", "--angles", "5,6,7", "--text", "A"]),
])
def test_each_model_has_its_own_image_and_interval(render, write, frame_count, options):
    config = write("shop.conf", "[a]\nmodel = cube\nangles = 5,6,7\ntext = A\ninterval = 2\n"
                                "[b]\nmodel = triangle\nup = z\ncolor = red\ndistance = 5\ninterval = 5\n")
    frame = render("--spin", "0,0,0", "--config", config, "--fps", 1, "--frames", frame_count)
    assert numpy.array_equal(frame, render(*options))


def test_a_sidecar_file_overrides_its_directory(start, write, products):
    write("products/chair.conf", "[chair]\ntext = Chair\nspin = 0,5,0\n")
    write("products/lamp.v2.conf", "text = Lamp\n")
    running = start(*HOLD, "--text", "Shop", products)
    assert list_options(running, "text", "spin") == [
        ("chair.obj", "Chair", "0,5,0"), ("lamp.v2.obj", "Lamp", "0,30,0"), ("watch.obj", "Shop", "0,30,0")]
    write("products/watch.conf", "text = Watch\n")
    assert list_options(running, "text")[2] == ("watch.obj", "Watch")


def test_a_configuration_with_the_name_of_a_model_is_no_sidecar_file(start, write, products):
    for model in "chair.obj", ".":
        running = start("--config", write("products/chair.conf", f"model = {model}\nrotate = 90\n"))
        assert (running.status()["triangles"], running.read_log()) == (1, "")


@pytest.mark.parametrize("line, reason", [
    ("model = cube", "watch.conf:2: model: not a per-model option"),
    ("config = other.conf", "watch.conf:2: config: not a per-model option"),
    ("lock = yes", "watch.conf:2: lock: not a per-model option"),
    ("spin = fast", "watch.conf:2: spin: expected"),
    ("font = lost.ttf", "products/lost.ttf"),
])
def test_an_invalid_sidecar_file_fails_a_reload_and_skips_its_model(start, write, products, line, reason):
    config = write("shop.conf", "text = old\n")
    running = start(*HOLD, "--config", config, products)
    write("products/watch.conf", f"text = Watch\n{line}\n")
    config.write_text("text = new\n")
    assert reason in running.ctl("reload", status=1).stderr
    assert list_options(running, "text") == [("chair.obj", "old"), ("lamp.v2.obj", "old"), ("chair.obj", "old")]
    assert running.read_log().count(reason) == 1


def test_an_unreadable_sidecar_file_names_the_cause(products):
    (products / "chair.conf").symlink_to("missing")
    assert "chair.conf: No such file" in run("--output", "memory", "--size", 8, products).stderr


def test_a_reload_checks_the_files_of_every_section(start, write):
    config = write("shop.conf", SHOP)
    running = start(*HOLD, "--config", config)
    config.write_text(SHOP.replace("99", "89").replace("[lamp]", "[lamp]\nfont = lost.ttf"))
    assert "lost.ttf" in running.ctl("reload", status=1).stderr
    assert running.status()["text"] == "Chair, 99 EUR"
    config.write_text(SHOP.replace("99", "89"))
    running.request("reload")
    assert running.status()["text"] == "Chair, 89 EUR"
