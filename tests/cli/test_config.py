"""Configuration files as people type and save them. What opens here must open in every later version."""

import os

import pytest

from harness import ROOT, run, stats, write_fan

CLEAN = "shading = flat\nbackground = #102030\nspin = 1,2,3\ntext = Café #3\ntumble = yes\nkeep-timeout = 4\n"
EXPECTED_OPTIONS = {"shading": "flat", "background": "#102030", "spin": "1,2,3", "text": "Café #3", "tumble": "yes",
                    "keep-timeout": "4"}


def format_each_line(change):
    return "".join(change(*line.split(" = ")) + "\n" for line in CLEAN.splitlines())


SPELLINGS = {
    "clean": CLEAN,
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "no last newline": CLEAN.rstrip(),
    "joined files": "\ufeff# one\n\ufeff" + CLEAN,
    "comments and a section": "# a\n; b\n\n  # " + "long " * 9000 + "\n[barecube]\n" + CLEAN,
    "upper case": format_each_line(lambda name, value: f"{name.upper()} = {value}"),
    "underscores": format_each_line(lambda name, value: f"{name.replace('-', '_')}={value}"),
    "dashes": format_each_line(lambda name, value: f"--{name}={value}"),
    "as arguments": format_each_line(lambda name, value: f"--{name} '{value}'"),
    "colons": format_each_line(lambda name, value: f"{name}: {value}"),
    "indented": format_each_line(lambda name, value: f"\t {name}\t=\t{value} \t"),
    "no-break spaces": format_each_line(lambda name, value: f"\xa0{name}\xa0= \xa0{value}\xa0 "),
    "quotes": format_each_line(lambda name, value: f'{name} = "{value}"  # why'),
    "curly quotes": format_each_line(lambda name, value: f"{name} = “{value}”"),
    "comments after values": format_each_line(lambda name, value: f"{name} = {value} # why ; so"),
    "bare flag": CLEAN.replace("tumble = yes", "tumble"),
    "repeated": "shading = wire\n" + CLEAN,
    "preset last": CLEAN + "preset = vector\n",
}


@pytest.fixture
def config(tmp_path):
    def write(text, name="kiosk.conf"):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return tmp_path / name

    return write


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_every_spelling_gives_the_same_options(start, config, spelling):
    assert start("--config", config(SPELLINGS[spelling])).status()["options"].items() >= EXPECTED_OPTIONS.items()


@pytest.mark.parametrize("line", ["no-tumble", "--no-tumble", "No_Tumble  # why"])
def test_a_flag_is_turned_off_as_on_the_command_line(start, config, line):
    assert start("--config", config(f"tumble\n{line}\n")).status()["options"]["tumble"] == "no"


@pytest.mark.parametrize("written, caption", [
    ('"a # b"', "a # b"), ("a = b; c", "a = b; c"), ('"Big" sale', '"Big" sale'), ("' it's '", " it's "),
    ("àà 策 😀", "àà 策 😀"),
    ("#1 in town", "#1 in town"), ("100% C:\\new", "100% C:\\new"), ("", None), ('""', None), ("x" * 4000, "x" * 4000),
], ids=lambda text: str(text)[:20])
def test_captions_are_not_truncated(start, config, written, caption):
    running = start("--config", config(f"text = {written}\n"))
    assert running.status()["text"] == caption and running.read_log() == ""


@pytest.mark.parametrize("lines, caption", [
    ('text = old\ntext = Chair\ncolor = red\ntext += "Oak # 2"\ntext+=99 EUR', "Chair\nOak # 2\n99 EUR"),
    ("text = Shop\n[chair]\ntext += Chair", "Chair"),
])
def test_a_caption_can_have_several_lines(start, config, lines, caption):
    assert start("--config", config(lines)).status()["text"] == caption


@pytest.mark.parametrize("comment", ["# none yet", "; none yet", "#"])
def test_a_comment_in_place_of_a_caption_is_no_caption(start, config, comment):
    assert start("--config", config(f"text = {comment}\n")).status()["text"] is None


def test_a_comment_after_an_unquoted_caption_logs_a_warning(config):
    assert "kiosk.conf:1: '# 5'" in run("--output", "memory", "--config", config("text = Order # 5")).stderr


@pytest.mark.parametrize("text, message", [
    ("# a\r\n\r\ncolour = #ffffff\r\n", "kiosk.conf:3: unknown option 'colour'; did you mean 'color'?"),
    ("\nspin = 1\n", "kiosk.conf:2: spin: expected three numbers"),
    ("distance = 3,5", "decimal point"),
    ("no-pointer = yes", "set 'pointer' to no"),
    ("shading flat", "expected 'shading = "),
    ("model += cube", "for text only"),
    ("text += x\n" * 3000, "at most 4096 bytes"),
    ("shading =", "expected one of"),
    ("model =", "expected a path"),
    ("= 4", "kiosk.conf:1: unknown option"),
    ("restore = yes", "command line only"),
    ("config = kiosk.conf", "include one another"),
    ("config = other.conf", "other.conf: No such file"),
    ("text = Café".encode("cp1252"), "save the file as UTF-8"),
    ("text = “Größe” 5".encode("cp1252"), "save the file as UTF-8"),
    (CLEAN.encode("utf-16"), "UTF-16"),
    (b"#" * (5 << 20), "at most"),
], ids=lambda text: repr(text[:20]))
def test_an_error_names_its_cause(config, text, message):
    result = run("--output", "memory", "--config", config(text), status=2)
    assert message in result.stderr and result.stderr.count("\n") == 1


def test_a_directory_or_a_missing_file_is_an_error(tmp_path):
    assert "Is a directory" in run("--config", tmp_path, status=2).stderr
    assert "No such file" in run("--config", tmp_path / "none", status=2).stderr


def test_the_file_applies_at_its_position_in_the_command_line(config):
    path = config("size = 20x10\nmodel = rgb-cube\n")
    assert stats("--size", "8x8", "--config", path)["width"] == 20
    assert stats("--config", path, "--size", "8x8")["width"] == 8
    assert stats("triangle", "--config", path)["triangles"] == 1


def test_models_accumulate_and_are_relative_to_the_file(start, config, tmp_path):
    (tmp_path / "parts").mkdir()
    write_fan(tmp_path / "parts/a #1.obj", 5)
    config("model = a #1.obj\nmodel = cube\nmodel = ~/parts/a #1.obj\n", "parts/list.conf")
    running = start("--config", config("config = parts/list.conf"), cwd="/", env=os.environ | {"HOME": str(tmp_path)})
    assert [running.status()[name] for name in ("triangles", "model_count")] == [5, 3]


@pytest.mark.parametrize("name", ["barecube.conf", "barecube-splash.conf"])
def test_the_samples_parse_with_every_example_uncommented(config, name):
    lines = (ROOT / "systemd" / name).read_text().splitlines()
    examples = [line.removeprefix("#") for line in lines if line[1:2].isalpha()]
    assert len(examples) > 4
    run("--config", ROOT / "systemd" / name, "--config", config("\n".join(examples)), "--version")
