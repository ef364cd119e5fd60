"""The boot splash from boot, with screenshots across its hand-overs."""

import shlex
import subprocess
from pathlib import Path

import pytest

from conftest import create_machine
from rig import SCREEN_SIZE, wait_until
from rig.cache import run_shell
from screens import BARECUBE, STILL, images_equal, render_reference, wait_for_image, wait_for_screen, wait_for_text
from services import (DISPLAY_MANAGER, KIOSK_VT, ROOT, STILL_CONFIG, TRIANGLE, get_status, get_unit_files, read_recipe,
                      wait_for_login_prompt, wait_for_vt_state)

SOCKET = "/run/barecube-splash/control"
INITRAMFS_RECIPE = "In a hand-written initramfs"
SPLASH = f"{STILL} rgb-cube"

# The boot stands at a gate until the test opens it, and the guest's shell does not wait for that.
GATED_BOOT = {
    "/etc/systemd/system/agent.service": """[Unit]
        Wants=multi-user.target gate.service display-manager.service
        [Service]
        ExecStart=/bin/sh /rig/agent""",
    "/etc/systemd/system/gate.service": """[Unit]
        Before=systemd-user-sessions.service
        [Service]
        Type=oneshot
        RemainAfterExit=yes
        ExecStart=/bin/sh -c 'until [ -e /run/go ]; do sleep 0.2; done'""",
}


@pytest.fixture
def boot_with_splash(boot, tmp_path):
    def begin(*enabled, **guest):
        files = get_unit_files() | GATED_BOOT | DISPLAY_MANAGER
        files |= {"/etc/systemd": tmp_path, "/etc/barecube.conf": STILL_CONFIG}
        files["/etc/barecube-splash.conf"] = STILL_CONFIG + "model = rgb-cube\nkeep-timeout = 600\nboot-timing = none\n"
        for unit in "barecube-splash.service", "barecube-splash-quit.service", *enabled:
            target = files[f"/usr/local/lib/systemd/system/{unit}"].split("WantedBy=")[1].split()[0]
            (tmp_path / f"system/{target}.wants").mkdir(parents=True, exist_ok=True)
            (tmp_path / f"system/{target}.wants/{unit}").symlink_to(f"/usr/local/lib/systemd/system/{unit}")
        machine = boot(systemd=True, files=files, **guest)
        machine.wait_until("systemctl is-active barecube-splash")
        wait_for_image(machine, SPLASH)
        return machine

    return begin


def assert_splash_has_ended_well(machine):
    machine.wait_until("[ $(systemctl show --value -p SubState barecube-splash) = exited ]")
    machine.wait_until("systemctl is-active multi-user.target")
    assert "barecube" not in machine.run("systemctl --failed")


def test_nothing_comes_between_the_splash_and_the_kiosk(boot_with_splash):
    machine = boot_with_splash("barecube.service")
    started = machine.run("systemctl show --value -p InactiveExitTimestampMonotonic barecube-splash systemd-udevd")
    splash_start, udev_start = map(int, started.split())
    assert splash_start < udev_start
    machine.run(f"barecube ctl --control {SOCKET} set progress 40")
    wait_for_image(machine, f"{SPLASH} --progress 40")

    def is_kiosk(shot):
        size = shot.shape[1::-1]
        last_frame, kiosk = render_reference(f"{SPLASH} --progress 40", *size), render_reference(STILL, *size)
        assert images_equal(shot, last_frame) or images_equal(shot, kiosk), "something else showed between them"
        return images_equal(shot, kiosk)

    machine.run("touch /run/go")
    wait_for_screen(machine, is_kiosk, "the kiosk")
    wait_until(lambda: is_kiosk(machine.screenshot()) and not machine.succeeds(f"[ -e {SOCKET} ]"), "the splash to end")
    assert_splash_has_ended_well(machine)
    assert is_kiosk(machine.screenshot()) and machine.get_vt_state(KIOSK_VT) == "graphics process keys"
    assert not machine.succeeds("systemctl is-active display-manager")

    machine.run("systemctl stop barecube")
    wait_for_login_prompt(machine)


@pytest.mark.parametrize("firmware", ["simpledrm", "efifb"])
@pytest.mark.full_matrix
def test_the_splash_follows_the_native_driver_and_makes_way_for_the_login_prompt(boot_with_splash, firmware):
    machine = boot_with_splash(display=firmware, spare_modules=["bochs"])
    machine.load_module("bochs")
    wait_until(lambda: "Virtual-1" in get_status(machine, SOCKET)["state"], "the native driver's screen")
    wait_for_image(machine, SPLASH)
    if firmware == "efifb":
        machine.run("systemctl kill -s STOP barecube-splash")  # not even a hung one holds up the prompt

    machine.run("touch /run/go")
    wait_for_login_prompt(machine)
    machine.wait_until(f"[ ! -e {SOCKET} ]")
    wait_for_vt_state(machine, 1, "text auto keys")
    machine.wait_until("systemctl is-active display-manager")
    if firmware == "simpledrm":
        assert_splash_has_ended_well(machine)


def test_one_small_file_is_a_splash_in_a_bare_initramfs(boot, tmp_path):
    make, build = read_recipe(INITRAMFS_RECIPE).strip(), BARECUBE.parent / "initramfs"
    subprocess.run(f"env -u MAKEFLAGS CFLAGS=-O2 {make} -j2 BUILD={build} {build}/barecube", shell=True, cwd=ROOT,
                   check=True)
    assert (build / "barecube").stat().st_size <= 1.5 * 2**20
    (tmp_path / "logo.stl").write_text(TRIANGLE)
    machine = boot(files={"/bare/barecube": build / "barecube", "/bare/logo.stl": tmp_path / "logo.stl",
                          "/bare/still.conf": STILL_CONFIG + "keep-timeout = 600\n"})
    machine.run("mkdir /bare/dev; mount -o bind /dev /bare/dev")
    job = machine.start(f"chroot /bare /{read_recipe(INITRAMFS_RECIPE, 1).partition('&')[0]} --config /still.conf")
    machine.wait_until("barecube ctl --control /dev/splash set text ''")
    wait_for_image(machine, f"{STILL} {tmp_path}/logo.stl")
    assert get_status(machine, "/dev/splash")["output"] == "drm"

    # As switch_root does. The card is closed for the switch, and must be opened again.
    machine.run("""mkdir /next; mount -t tmpfs next /next; mkdir /next/dev
        mount -o move /bare/dev /next/dev; mount -o move /next /bare; chvt 2""")
    wait_until(lambda: not get_status(machine, "/dev/splash")["visible"], "the switch")
    machine.run("chvt 1")
    wait_until(lambda: get_status(machine, "/dev/splash")["visible"], "the card to be opened again")

    machine.run(read_recipe(INITRAMFS_RECIPE, 2))
    wait_for_image(machine, f"{STILL} --progress 40 {tmp_path}/logo.stl", SCREEN_SIZE)
    assert job.is_running
    machine.run("barecube --restore --vt 1")  # as a getty would
    assert job.wait() == 0
    assert machine.get_vt_state(1) == "text auto keys"


@pytest.fixture(scope="module")
def initramfs_machine(tmp_path_factory):
    """/disk is a LUKS volume with the passphrase "sesame"."""
    directory = tmp_path_factory.mktemp("luks")
    run_shell("""truncate -s 2M disk; printf sesame | cryptsetup luksFormat --batch-mode --type luks1 \
        --key-size 256 --pbkdf-force-iterations 1000 --key-file - disk""", directory)
    files = {"/sbin/cryptsetup": Path(run_shell("command -v cryptsetup").strip()), "/disk": directory / "disk"}
    with create_machine(display="bochs", files=files) as machine:
        yield machine


def test_a_prompt_on_the_console_is_never_left_hidden(initramfs_machine):
    machine = initramfs_machine
    # The options, a script that reads the console, the lines to type, and whether the input is echoed.
    cases = [
        ("--service --no-keys", "cryptsetup open --test-passphrase /disk", ["wrong", "sesame"], False),
        ("--splash", "read -s -p 'Wait...' word; [ $word = sesame ]", ["sesame"], False),
        ("--splash", "read -p 'Your word ' word; [ $word = sesame ]", ["sesame"], True),
        ("--splash", "echo Word:; read word; [ $word = sesame ]", ["sesame"], True),
        ("--splash", "head -n 1 | grep -qx sesame", ["sesame"], True),
    ]
    for options, script, answers, is_echoed in cases:
        machine.run(r"printf '\033cLoading a kernel module, which takes a while...' >/dev/tty1")
        splash = machine.start(f"barecube {options} --vt 1 --size 640x480 {STILL}")
        wait_for_image(machine)
        machine.run(r"sleep 1; vtctl state /dev/tty1 | grep graphics; printf '\n' >/dev/tty1")
        reader = machine.start(f"sh -c {shlex.quote(f'exec >&0 2>&0; {script}')}", vt=1)
        wait_for_vt_state(machine, 1, "text auto keys")
        wait_for_text(machine)
        for index, answer in enumerate(answers):
            wait_until(lambda: len(answers) == 1 or machine.read_vt_text(1).count("Enter pass") > index, "the prompt")
            machine.wait_until("stty -a </dev/tty1 | grep -q -- -extproc")
            machine.key("x", "backspace", *answer, "ret")
        assert (reader.wait(), splash.wait()) == (0, 0), script
        assert ("sesame" in machine.read_vt_text(1)) == is_echoed, script
        assert {"echo", "icanon", "-extproc"} <= set(machine.run("stty -a </dev/tty1").split()), script


def test_a_kernel_message_or_a_brief_change_of_settings_does_not_end_the_splash(initramfs_machine):
    machine = initramfs_machine
    splash = machine.start(f"barecube --splash --vt 1 --control /dev/splash {STILL}")
    wait_for_image(machine)
    # With "quiet", this is the last visible line of the report on an RCU stall.
    machine.run(r"printf '\033c[   42.123456] rcu: Stack dump where RCU GP kthread last ran:\n' >/dev/tty1; sleep 2")
    assert splash.is_running
    # A starved splash sees the change in one poll only, which comes long after the previous one.
    machine.run(f"""kill -STOP {splash.pid}; sleep 1; stty -echo </dev/tty1; kill -CONT {splash.pid}
        barecube ctl --control /dev/splash status; stty echo </dev/tty1; sleep 1""")
    assert splash.is_running and machine.get_vt_state(1) == "graphics process keys"
    assert splash.stop() == 0
