"""The terminal backend, on a pseudo-terminal, a pipe and a file."""

import fcntl
import itertools
import json
import os
import re
import select
import signal
import struct
import subprocess
import termios

import numpy as np
import pytest

import harness
from terminal_emulator import PALETTE, Emulator, LinuxConsole, lines, pixels

TRUE_COLOR = {**os.environ, "TERM": "xterm", "COLORTERM": "truecolor"}
COLORS_256 = {**TRUE_COLOR, "COLORTERM": ""}
LINUX_CONSOLE = {**TRUE_COLOR, "TERM": "linux"}
STILL = ("--spin", "0,0,0", "--distance", 3.2)
PROMPT = b"$ barecube\r\n"


class Window:
    """The program on a pseudo-terminal, whose output is read only when a test asks."""

    def __init__(self, options, columns, rows, socket, controlling, shell):
        self.master, self.slave = os.openpty()
        self.screen = Emulator(columns, rows).feed(PROMPT)
        self.socket, self.received = socket, 0
        self.set_size(columns, rows)
        self.saved_settings = self.get_settings()
        self.process = subprocess.Popen(
            [*shell, *harness.command("--output", "terminal", "--control", socket, *options)], env=TRUE_COLOR,
            stdin=self.slave if controlling else subprocess.DEVNULL, stdout=self.slave, stderr=subprocess.DEVNULL,
            start_new_session=True, preexec_fn=lambda: controlling and fcntl.ioctl(0, termios.TIOCSCTTY, 0))

    def set_size(self, columns, rows):
        fcntl.ioctl(self.master, termios.TIOCSWINSZ, struct.pack("4H", rows, columns, 0, 0))

    def get_settings(self):
        return termios.tcgetattr(self.slave), fcntl.fcntl(self.slave, fcntl.F_GETFL)

    def read(self, max_length=1 << 16):
        data = os.read(self.master, max_length) if select.select([self.master], [], [], 0)[0] else b""
        self.received += len(data)
        self.screen.feed(data)

    def read_until(self, condition):
        return harness.wait_until(lambda: self.read() or condition())

    def read_frame(self, number=1):
        self.read_until(lambda: len(self.screen.frames) >= number)
        return self.screen.frames[number - 1]

    def ctl(self, *words):
        return harness.run("ctl", "--control", self.socket, *words).stdout

    def get_frame_count(self):
        return json.loads(self.ctl("status"))["frames"]

    def wait_until_stalled(self):
        harness.wait_until(lambda: harness.is_listening(self.socket))
        counts = []
        harness.wait_until(lambda: counts.append(self.get_frame_count())
                           or counts[-1] and counts.count(counts[-1]) > 30)

    def assert_restored(self):
        self.read_until(lambda: self.screen.is_as_found() and self.get_settings() == self.saved_settings)
        assert self.screen.cells == Emulator(self.screen.columns, self.screen.rows).feed(PROMPT).cells
        assert (self.screen.column, self.screen.row) == (0, 1)

    def close(self):
        self.process.kill()
        self.process.wait()
        os.close(self.master)
        os.close(self.slave)


@pytest.fixture
def window(socket_directory):
    opened = []

    def open_window(*options, columns=60, rows=20, controlling=True, shell=()):
        opened.append(Window(options, columns, rows, socket_directory / "control", controlling, shell))
        return opened[-1]

    yield open_window
    for each in opened:
        each.close()


def run_piped(*options, env=TRUE_COLOR):
    return subprocess.run(harness.command("--output", "terminal", *options), stdin=subprocess.DEVNULL,
                          stdout=subprocess.PIPE, env=env, timeout=harness.TIMEOUT_SECONDS, check=True).stdout


def read_piped_cells(*options, columns=60, rows=20, env=TRUE_COLOR):
    """Shows the output below a prompt, as cat would."""
    output = run_piped("--size", f"{columns}x{rows}", *options, env=env)
    screen = Emulator(columns, rows + 2).feed(b"$\r\n" + output)
    assert screen.is_as_found() and (screen.column, screen.row) == (0, rows + 1)
    assert screen.cells[0][0].text == "$"
    return screen.cells[1:-1]


@pytest.mark.parametrize("rotation", [0, 90])
def test_half_blocks_show_the_frame_that_memory_gets(window, render, rotation):
    options = ("rgb-cube", *STILL, "--background", "#102030", "--rotate", rotation)
    assert (pixels(window(*options).read_frame()) == render(*options, size="60x40")).all()


@pytest.mark.parametrize("columns, rows", [(1, 1), (61, 19), (500, 200)])
def test_a_pipe_ends_up_showing_the_last_frame(tmp_path, columns, rows):
    saved = tmp_path / "last.ppm"
    cells = read_piped_cells("rgb-cube", "--spin", "200,300,0", "--frames", 4, "--save", saved, columns=columns,
                             rows=rows)
    assert (pixels(cells) == harness.read_image(saved)).all()


def quantize_to_256_colors(color):
    cells = read_piped_cells("--background", "#%02x%02x%02x" % color, "--distance", 30, "--frames", 1, columns=4,
                             rows=2, env=COLORS_256)
    return tuple(pixels(cells)[0, 0])


def test_without_true_color_a_neutral_pixel_takes_the_nearest_of_256(render):
    options = ("cube", *STILL, "--color", "#c0c4c8", "--distance", 2, "--background", "#303436")
    shown = pixels(read_piped_cells(*options, "--frames", 1, env=COLORS_256))
    expected = render(*options, size="60x40").astype(int)
    assert set(map(tuple, shown.reshape(-1, 3))) <= set(PALETTE)
    assert (((shown - expected) ** 2).sum(-1) == ((expected[:, :, None] - PALETTE) ** 2).sum(-1).min(-1)).all()


@pytest.mark.parametrize("color", [(10, 70, 105), (8, 50, 78), (5, 30, 48), (20, 28, 60), (16, 52, 20), (58, 14, 18)])
def test_without_true_color_a_dark_color_keeps_its_dominant_channel(color):
    shown = quantize_to_256_colors(color)
    assert shown[np.argmax(color)] > sorted(shown)[1] and max(shown) <= 135


def test_without_true_color_a_palette_color_is_exact():
    for color in (255, 0, 0), (0, 95, 135), (215, 175, 95), (175, 215, 255), (95, 0, 95):
        assert quantize_to_256_colors(color) == color


def test_ascii_shading_into_a_file_is_plain_text(tmp_path):
    with (tmp_path / "cube.txt").open("wb") as file:
        subprocess.run(harness.command("--output", "terminal", "--shading", "ascii", "--frames", 1), stdout=file,
                       stdin=subprocess.DEVNULL, check=True)
    text = (tmp_path / "cube.txt").read_text()
    assert [len(line) for line in text.splitlines()] == [80] * 24
    assert set(" \n") < set(text) <= set(" .:-=+*#%@\n")


def test_ascii_shading_takes_colors_that_the_user_chose():
    cells = read_piped_cells("--shading", "ascii", "--color", "#00ff00", "--background", "#000040", "--frames", 1)
    assert {cell[1:] for line in cells for cell in line} == {(None, (0, 0, 64)), ((0, 255, 0), (0, 0, 64))}


@pytest.mark.parametrize("options", [[], ["--rotate", 90, "--color", "#00ff00", "--text", "Cube"]])
def test_ascii_shading_is_saved_as_a_display_shows_it(tmp_path, render, options):
    options = ("--shading", "ascii", *STILL, *options)
    run_piped(*options, "--size", "60x20", "--frames", 3, "--save", tmp_path / "last.ppm")
    saved = harness.read_image(tmp_path / "last.ppm")
    assert saved.any() and np.array_equal(saved, render(*options, size="360x240"))


def test_the_linux_console_gets_its_own_colors_and_dark_faces_show(render):
    options = (*STILL, "--shading", "flat", "--angles=-30,-30,0")
    output = run_piped(*options, "--size", "60x20", "--frames", 1, env=LINUX_CONSOLE).decode()
    assert not re.search("[34]8;", output)
    drawn = np.array([list(line) for line in re.sub("\x1b.*?m", "", output).splitlines()]) != " "
    brightest = render(*options, size="60x40").reshape(20, 2, 60, 3).max((1, 3))
    assert ((0 < brightest) & (brightest < 64)).sum() > 20
    assert drawn[brightest > 40].all() and not drawn[brightest == 0].any()


@pytest.mark.parametrize("options", [["--text", "#"], ["--shading", "ascii", "--color", "#500000"]])
def test_no_text_on_the_linux_console_has_the_color_behind_it(options):
    for background in map("".join, itertools.product(["00", "90", "ff"], repeat=3)):
        output = run_piped(*options, "--background", f"#{background}", "--size", "20x10", "--frames", 1,
                           env=LINUX_CONSOLE)
        cells = LinuxConsole(20, 11).feed(output).cells
        text = [cell for line in cells for cell in line if "!" <= cell.text <= "~"]
        assert text and all(cell.color != cell.background for cell in text), background


def test_a_slow_load_shows_its_progress(window, endless_models):
    running = window(*endless_models)
    running.read_until(lambda: "Loading " in lines(running.screen.cells)[0])


def test_only_changed_cells_are_sent(window):
    running = window("--spin", "0,200,0")
    running.read_frame(10)
    assert running.screen.needless_writes == 0
    assert running.screen.clears == 1


def test_frames_that_repeat_cost_no_bytes():
    assert run_piped(*STILL, "--frames", 5) == run_piped(*STILL, "--frames", 1)


def test_a_step_of_the_bar_costs_a_few_bytes(window):
    running = window(*STILL, "--text", "Starting", "--progress", 50)
    before = lines(running.read_frame())
    assert before[-2].split() == ["Starting"]
    received = running.received
    running.ctl("set", "progress", 60)
    assert (before[-1].count("#"), lines(running.read_frame(2))[-1].count("#")) == (14, 16)
    assert running.received - received < 80


def test_it_follows_a_resize(window, render):
    running = window(*STILL)
    running.read_frame()
    for number, (columns, rows) in enumerate([(100, 31), (23, 7)], 2):
        running.screen.resize(columns, rows)
        running.set_size(columns, rows)
        assert (pixels(running.read_frame(number)) == render(*STILL, size=f"{columns}x{2 * rows}")).all()


def test_a_size_beyond_the_window_is_cut_off_and_does_not_wrap(window, render):
    shown = pixels(window(*STILL, "--size", "90x30").read_frame())
    assert (shown == render(*STILL, size="90x60")[:40, :60]).all()


def test_a_size_that_no_terminal_has_is_rejected():
    result = subprocess.run(harness.command("--output", "terminal", "--size", "8192x8192"), capture_output=True)
    assert result.returncode != 0 and b"columns and rows" in result.stderr and not result.stdout


@pytest.mark.parametrize("caption, shown", [
    ("\x1b]0;title\x07 \x1b[2J \x9b1m", "�]0;title� �[2J �1m"),
    (b"caf\xe9\t%s%n", "caf� %s%n"),
    ("a\u202eb\u200dc\r", "abc"),
    ("日本語 cafe\u0301 end", "日本語 cafe\u0301 end"),
])
def test_a_caption_stays_text(window, caption, shown):
    frame = window(*STILL, "--distance", 30, "--text", caption).read_frame()
    assert lines(frame)[-1].strip() == shown


def test_wide_characters_come_and_go_without_a_trace(window):
    running = window(*STILL, "--distance", 30)
    running.read_frame()
    for number, caption in enumerate(["日本語", "a日本語b", "日本", "narrow", "語語語語", "x"], 2):
        running.ctl("set", "text", caption)
        assert lines(running.read_frame(number))[-1].strip() == caption


@pytest.mark.parametrize("ending", [b"q", b"\x03", signal.SIGTERM, signal.SIGHUP, signal.SIGKILL], ids=repr)
def test_any_exit_leaves_the_terminal_as_it_was(window, ending):
    running = window()
    running.read_frame(2)
    assert running.screen.usual_screen and not running.screen.cursor_visible
    if ending == signal.SIGKILL:
        running.screen.accept_cut_output()
    if isinstance(ending, bytes):
        os.write(running.master, ending)
    else:
        running.process.send_signal(ending)
    running.read_until(lambda: running.process.poll() is not None)
    running.assert_restored()


def test_ctrl_z_restores_the_terminal_and_fg_redraws_it_all(window):
    running = window(*STILL, shell=("sh", "-mc", '"$@"; read line; fg >/dev/null', "sh"))
    before = running.read_frame()
    os.write(running.master, b"\x1a")
    running.assert_restored()
    os.write(running.master, b"\n")
    running.read_until(lambda: running.screen.usual_screen and running.screen.cells == before)
    # The fixture would kill only the shell, and leave the program ending while its directory is removed.
    os.write(running.master, b"q")
    running.read_until(lambda: running.process.poll() is not None)
    assert running.process.returncode == 0


@pytest.mark.parametrize("controlling", [True, False])
def test_a_stalled_terminal_drops_frames_and_blocks_nothing(window, controlling):
    running = window("rgb-cube", "--distance", 1.5, columns=200, rows=60, controlling=controlling)
    running.wait_until_stalled()
    assert not running.get_settings()[1] & os.O_NONBLOCK
    drawn = running.get_frame_count()
    after = running.read_frame(drawn + 1)
    assert np.any(pixels(after) != pixels(running.read_frame(drawn)))
    running.process.terminate()
    running.read_until(lambda: running.process.poll() is not None)
    running.assert_restored()


def test_it_can_be_ended_while_output_is_stopped(window):
    running = window()
    running.read_frame()
    termios.tcflow(running.slave, termios.TCOOFF)
    running.wait_until_stalled()
    running.screen.accept_cut_output()
    running.process.terminate()
    assert running.process.wait(harness.TIMEOUT_SECONDS) == 0
    running.assert_restored()


def test_a_full_pipe_blocks_nothing_and_a_closed_one_ends_the_run(socket_directory):
    socket = socket_directory / "control"
    with subprocess.Popen(harness.command("--output", "terminal", "--size", "500x200", "--control", socket, "rgb-cube"),
                          stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, env=TRUE_COLOR) as process:
        assert select.select([process.stdout], [], [], harness.TIMEOUT_SECONDS)[0]
        assert json.loads(harness.run("ctl", "--control", socket, "status").stdout)["frames"] == 1
        process.stdout.close()
        assert process.wait(harness.TIMEOUT_SECONDS) == 0


def test_a_full_disk_is_an_error():
    with open("/dev/full", "wb") as full:
        result = subprocess.run(harness.command("--output", "terminal"), stdin=subprocess.DEVNULL, stdout=full,
                                stderr=subprocess.PIPE, timeout=harness.TIMEOUT_SECONDS)
    assert result.returncode == 1 and b"No space left" in result.stderr
