"""barecube.service under real systemd: the manual's first two recipes, and failures at run time."""

import random
import re
import time
from pathlib import Path

import pytest

from conftest import create_machine
from console import wait_until_asleep
from harness import SOAK_SCALE
from rig import SCREEN_SIZE, Guest, wait_until
from rig.debian import get_debian_layers, run_with_overlay
from rig.guest import Tree
from screens import BARECUBE, STILL, wait_for_image, wait_for_screen, wait_for_text
from services import (DISPLAY_MANAGER, KIOSK_PID, KIOSK_VT, ROOT, STILL_CONFIG, TRIANGLE, TouchScreen, get_status,
                      get_unit_files, list_open_input_devices, read_recipe, wait_for_login_prompt, wait_for_view)

TIOCVHANGUP = 0x5437
RULES = {
    "/etc/systemd/logind.conf.d/power.conf": "[Login]\nHandlePowerKey=lock\n",
    "/etc/udev/rules.d/99-touch.rules": 'ATTRS{name}=="goodix", ENV{LIBINPUT_CALIBRATION_MATRIX}="0 1 0 1 0 0"\n',
}


@pytest.fixture(scope="module")
def guest():
    files = get_unit_files() | TouchScreen.files() | DISPLAY_MANAGER | RULES
    with create_machine(systemd=True, modules=["uinput", "button"], files=files) as machine:
        yield machine


@pytest.fixture
def idle(guest, request):
    """The guest with the sample configuration, no kiosk, and a login prompt."""
    guest.run("""systemctl disable --now --no-reload barecube; systemctl reset-failed
        systemctl start getty@tty1; chvt 1""")
    guest.write("/etc/barecube.conf", (ROOT / "systemd/barecube.conf").read_text() + "fps = 1\n")
    failure_count = request.session.testsfailed
    yield guest
    if request.session.testsfailed > failure_count:
        print(guest.run("journalctl -n 25 -o cat -u barecube"))


@pytest.fixture
def kiosk(idle):
    idle.write("/etc/barecube.conf", STILL_CONFIG)
    idle.run("systemctl start barecube")
    wait_for_image(idle)
    return idle


def get_unit_property(machine, name):
    return machine.run(f"systemctl show --value -p {name} barecube").strip()


def hang_up(machine, vt):
    """Hang up the VT, and wait until it is in noncanonical mode again."""
    machine.run(f"perl -e 'open TTY, q(/dev/tty{vt}); ioctl TTY, {TIOCVHANGUP}, 0 or die'")
    machine.wait_until(f"stty -a </dev/tty{vt} | grep -e -icanon")


def test_the_units_are_valid_and_the_kiosk_is_confined(tmp_path):
    """The guest's systemd-analyze needs no running systemd, so it runs in a chroot instead of under emulation."""
    def analyze(arguments):
        return run_with_overlay(f"""mount -t proc proc root/proc
            chroot root sh -c 'cd /usr/local/lib/systemd/system; systemd-analyze {arguments}' 2>&1""",
                                get_debian_layers(Guest.packages), tmp_path)

    Tree(tmp_path / "upper").add_files(get_unit_files() | {"/usr/local/bin/barecube": BARECUBE})
    assert analyze("verify --man=no barecube*") == ""
    summary = analyze("security --offline=true barecube.service").splitlines()[-1]
    print(summary)
    assert float(re.search(r": (\d+\.\d+)", summary)[1]) <= 2.5


def test_the_shop_recipe(idle):
    idle.run("mkdir -p /root/shop; cd /root/shop; echo broken >b.stl")
    for name in "a", "c":
        idle.write(f"/root/shop/{name}.stl", TRIANGLE)
    idle.run(f"cd /root/shop; chmod 600 *\n{read_recipe('A product on a shop screen').replace('.glb', '.stl')}")
    expected_status = "Showing /srv/barecube/a.stl on Virtual-1"
    wait_until(lambda: get_unit_property(idle, "StatusText").startswith(expected_status), "a.stl")
    assert idle.run(f"stat -c %u /proc/{KIOSK_PID}") != "0\n"
    assert idle.get_active_vt() == KIOSK_VT
    wait_for_screen(idle, lambda shot: tuple(shot[0, 0]) == (0x10, 0x20, 0x30), "the background")

    idle.key("n")
    wait_until(lambda: "c.stl" in get_unit_property(idle, "StatusText"), "the next good model")
    idle.wait_until("journalctl -u barecube | grep 'b.stl.*skipped'")
    idle.run("systemctl disable --now --no-reload barecube")
    wait_for_login_prompt(idle)


def test_the_printer_recipe(idle, tmp_path):
    idle.write("/etc/barecube.conf", STILL_CONFIG)
    idle.run(f"useradd printer; useradd stranger\n{read_recipe('A screen that another program steers')}")
    idle.write("/var/lib/printer/part.stl", TRIANGLE)
    idle.write("/tmp/steps", read_recipe("A screen that another program steers", 1))
    assert '"text": "Printing part.stl", "progress": 40' in idle.run("runuser -u printer -- sh -e /tmp/steps")
    wait_for_image(idle)
    assert "owner and group" in idle.run("runuser -u stranger barecube ctl status", status=1)

    (tmp_path / "part.stl").write_text(TRIANGLE)
    for directory in "/usr/share", "/opt", "/srv", "/var/lib":
        idle.run(f"cp /var/lib/printer/part.stl {directory}; barecube ctl set model {directory}/part.stl")
    idle.run("barecube ctl set progress 70; barecube ctl set model /srv/none.stl", status=1)
    wait_for_image(idle, f"{STILL} --progress 70 {tmp_path}/part.stl")


@pytest.mark.full_matrix
def test_the_splash_recipe_and_making_way_for_the_kiosk(idle):
    idle.write("/tmp/logo.stl", TRIANGLE)
    idle.run(read_recipe("Without the initramfs").replace("reboot", "systemctl restart barecube-splash"))
    assert idle.run("systemctl is-enabled barecube-splash barecube-splash-quit").split() == ["enabled"] * 2
    wait_until(lambda: "Showing /usr/local/share/logo.stl" in get_status(idle, "/run/barecube-splash/control")["state"],
               "the logo")
    idle.run("systemctl stop barecube-splash")
    idle.wait_until("[ ! -e /run/barecube-splash ]")
    wait_for_text(idle)

    idle.write("/etc/barecube.conf", STILL_CONFIG)
    idle.run("systemctl restart barecube-splash; systemctl start barecube")
    wait_for_image(idle)
    idle.run("systemctl disable --now --no-reload barecube-splash")


def test_keys_mouse_and_touch(kiosk):
    pid = get_unit_property(kiosk, "MainPID")
    kiosk.key("q", "esc", "ctrl-c", "ctrl-z", "ctrl-backslash", "right", "right")
    wait_for_view(kiosk, "--angles 20,40,0")

    screen = TouchScreen(kiosk, pid)
    assert not any("eyboard" in name or "Button" in name for name in list_open_input_devices(kiosk, pid))
    screen.touch((0, 500, 500), (0, 500, 600))
    wait_for_view(kiosk, "--angles 38,40,0")
    screen.touch((1, 500, 700), (1, 500, 800))
    wait_for_view(kiosk, "--angles 38,40,0 --fov 20")
    screen.job.stop()

    kiosk.key("r")
    wait_for_image(kiosk)
    kiosk.hold("btn-left", True)
    kiosk.move(-100, 0)
    wait_for_view(kiosk, "--angles 20,7.5,0")
    assert get_unit_property(kiosk, "MainPID") == pid
    kiosk.hold("btn-left", False)


@pytest.mark.full_matrix
def test_a_hidden_kiosk_ignores_the_mouse_and_comes_back(kiosk):
    """Keys reach only a VT that exists, and a getty frees its own for a moment as it starts. VT 8 gets none."""
    kiosk.run(f"chvt 8; chvt {KIOSK_VT}")
    wait_for_image(kiosk)
    kiosk.key("ctrl-alt-f8")
    wait_until(lambda: kiosk.get_active_vt() == 8 and not get_status(kiosk)["visible"], "the switch")
    wait_until(lambda: "Not visible" in get_unit_property(kiosk, "StatusText"), "the status to follow")
    wait_until(lambda: not list_open_input_devices(kiosk, KIOSK_PID), "the mouse to be closed")
    kiosk.hold("btn-wheel-up", True)
    kiosk.hold("btn-wheel-up", False)
    assert not get_status(kiosk)["touched"]
    kiosk.key(f"ctrl-alt-f{KIOSK_VT}")
    wait_until(lambda: list_open_input_devices(kiosk, KIOSK_PID), "the mouse to be opened again")
    wait_for_image(kiosk)


@pytest.mark.full_matrix
def test_a_hidden_kiosk_checks_a_reload_and_stays_hidden(kiosk):
    kiosk.run("chvt 2")
    wait_until(lambda: not get_status(kiosk)["visible"], "the switch")
    kiosk.write("/etc/barecube.conf", STILL_CONFIG + "connector = HDMI-A-1\n")
    assert "there is Virtual-1" in kiosk.run("barecube ctl reload", status=1)
    kiosk.write("/etc/barecube.conf", STILL_CONFIG + "size = 800x600\n")
    kiosk.run("systemctl reload barecube")
    assert kiosk.get_active_vt() == 2 and not get_status(kiosk)["visible"]
    kiosk.run(f"chvt {KIOSK_VT}")
    wait_for_image(kiosk, size=(800, 600))


@pytest.mark.full_matrix
def test_keys_and_switching_survive_a_hangup(kiosk):
    pid = get_unit_property(kiosk, "MainPID")
    kiosk.run("barecube ctl set text Kept")
    shading = get_status(kiosk)["shading"]
    hang_up(kiosk, KIOSK_VT)
    kiosk.key("s")
    wait_until(lambda: get_status(kiosk)["shading"] != shading, "the key")
    kiosk.run(f"chvt 2; chvt {KIOSK_VT}")
    assert get_status(kiosk)["text"] == "Kept" and get_unit_property(kiosk, "MainPID") == pid


def test_termios_is_restored_after_a_hangup_and_sigkill(idle):
    holder = idle.start("sleep infinity </dev/tty9")
    job = idle.start(f"barecube {STILL} --vt 9")
    wait_for_image(idle)
    hang_up(idle, 9)
    job.stop("KILL")
    wait_for_login_prompt(idle)
    idle.wait_until("stty -a </dev/tty9 | grep ' icanon'")
    holder.stop()


def test_no_session_ends_and_no_shared_memory_is_removed(idle):
    idle.write("/etc/barecube.conf", STILL_CONFIG)
    idle.run("install -o user -g video /dev/null /dev/shm/frames; systemctl start display-manager")
    query = "systemctl show -p MainPID -p ActiveState getty@tty1 display-manager"
    sessions = idle.run(query)
    assert sessions.count("=active") == 2
    idle.run("systemctl enable --now --no-reload barecube; systemctl restart barecube")
    wait_for_image(idle)
    idle.run("systemctl disable --now --no-reload barecube")
    wait_for_login_prompt(idle)
    assert idle.run(query) == sessions
    idle.run("rm /dev/shm/frames; systemctl stop display-manager")
    assert idle.run(f"stat -c %U /dev/tty{KIOSK_VT} /run/barecube").split() == ["root", "root"]


@pytest.mark.full_matrix
def test_both_units_run_on_a_kernel_without_vts(idle):
    idle.write("/etc/barecube.conf", STILL_CONFIG + "lock = yes\n")
    idle.run("""systemctl stop getty@tty1; mkdir /dev/hidden; mv /dev/tty[0-9]* /dev/hidden
        mount -t tmpfs none /sys/class/tty""")
    try:
        idle.run("systemctl restart barecube-splash")
        assert get_status(idle, "/run/barecube-splash/control")["visible"]
        idle.run("systemctl stop barecube-splash; systemctl start barecube")
        wait_for_image(idle)
    finally:
        idle.run("systemctl stop barecube; umount /sys/class/tty; mv /dev/hidden/* /dev; rmdir /dev/hidden")


@pytest.mark.full_matrix
def test_a_terminal_under_a_desktop_without_drm_master_is_drawn_in(idle):
    """An X server on fbdev leaves the card free, and only sets its VT to graphics mode."""
    idle.run("chvt 8; vtctl wreck /dev/tty8")
    try:
        for prefix in "", "DISPLAY=:0 setpriv --reuid user --regid user --init-groups":
            output = idle.run(f"{prefix} script -qec 'barecube --frames 1 --stats' /dev/null | tail -n 3")
            assert '"output": "terminal"' in output
    finally:
        idle.run("barecube --restore; chvt 1")


@pytest.mark.full_matrix
def test_a_protocol_a_panel_obeys_its_udev_calibration(kiosk):
    """The matrix swaps the axes, so a tenth of the panel's width is a tenth of the screen's height."""
    screen = TouchScreen(kiosk, KIOSK_PID, "goodix")
    kiosk.run("udevadm settle")
    screen.touch((0, 500, 500), (0, 600, 500))
    wait_for_view(kiosk, "--angles 38,30,0")
    screen.job.stop()


def test_the_lock_disables_the_power_key_and_sysrq(kiosk):
    def press_keys():
        kiosk.monitor.call("system_powerdown")
        kiosk.key("alt-print-r")

    def count_responses():
        return kiosk.run("""journalctl --sync; journalctl -u systemd-logind | grep -c 'Power key pressed' || true
            dmesg | grep -c 'sysrq: Keyboard mode' || true""").split()

    kiosk.run("echo 4 >/proc/sys/kernel/sysrq; barecube ctl set lock yes")
    # That covers a keyboard that is not grabbed yet. The grab alone has to stop the keys below.
    kiosk.wait_until("grep -x 0 /proc/sys/kernel/sysrq")
    kiosk.run("echo 1 >/proc/sys/kernel/sysrq")
    press_keys()
    kiosk.key("ctrl-alt-f2")
    assert (kiosk.get_vt_state(KIOSK_VT), kiosk.get_active_vt()) == ("graphics process no-keys", KIOSK_VT)
    assert count_responses() == ["0", "0"]
    kiosk.run("barecube ctl set lock no")
    kiosk.wait_until("grep -x 4 /proc/sys/kernel/sysrq")
    press_keys()
    wait_until(lambda: count_responses() == ["1", "1"], "both keys to work again")


def test_reload_restart_and_an_invalid_option(kiosk):
    kiosk.run("echo 'shading = wire' >>/etc/barecube.conf; systemctl reload barecube")
    wait_for_image(kiosk, f"{STILL} --shading wire")
    kiosk.run("systemctl restart barecube")
    kiosk.run("echo 'shadding = flat' >>/etc/barecube.conf; systemctl reload barecube", status=1)
    wait_for_image(kiosk, f"{STILL} --shading wire")
    kiosk.wait_until("journalctl -u barecube | grep \"barecube.conf:7: .*did you mean 'shading'\"")

    kiosk.run("systemctl restart barecube", status=1)
    wait_for_login_prompt(kiosk)
    wait_until(lambda: get_unit_property(kiosk, "ActiveState") == "failed", "the unit to give up")


def test_a_locked_kiosk_restarts_after_a_crash_and_restores_the_keyboard(kiosk):
    kiosk.run("barecube ctl set lock yes")
    shading = get_status(kiosk)["shading"]
    kiosk.key("ctrl-alt-f2", "ctrl-alt-delete", "s")
    assert (kiosk.get_vt_state(KIOSK_VT), kiosk.get_active_vt()) == ("graphics process no-keys", KIOSK_VT)
    assert get_status(kiosk)["shading"] == shading

    kiosk.run("systemctl kill -s KILL barecube")
    wait_until(lambda: [get_unit_property(kiosk, name) for name in ("NRestarts", "SubState")] == ["1", "running"],
               "a restart")
    wait_for_image(kiosk)
    assert kiosk.get_vt_state(KIOSK_VT) == "graphics process keys"
    kiosk.run("systemctl stop barecube")
    wait_for_login_prompt(kiosk)


@pytest.mark.full_matrix
def test_it_starts_without_a_card_and_pings_the_watchdog(idle):
    driver = "/sys/bus/virtio/drivers/virtio_gpu"
    idle.write("/etc/barecube.conf", STILL_CONFIG)
    device = Path(idle.run(f"ls -d {driver}/virtio*").strip()).name
    idle.run(f"echo {device} >{driver}/unbind; systemctl start barecube")
    assert get_unit_property(idle, "StatusText").startswith("Not visible")
    last_ping = get_unit_property(idle, "WatchdogTimestampMonotonic")
    wait_until(lambda: get_unit_property(idle, "WatchdogTimestampMonotonic") != last_ping, "a ping")
    idle.run(f"echo {device} >{driver}/bind")
    wait_for_image(idle)
    assert get_unit_property(idle, "NRestarts") == "0"


def test_soak_with_switches_hotplugs_and_reloads(kiosk):
    generator, pid = random.Random(1), get_unit_property(kiosk, "MainPID")
    kiosk.write("/srv/part.stl", TRIANGLE)
    actions = [lambda: kiosk.run(f"chvt {generator.choice([KIOSK_VT, KIOSK_VT, 2])}"),
               lambda: kiosk.run("systemctl reload barecube"),
               lambda: kiosk.plug(*generator.choice([(640, 480), (800, 600), (0, 0)]), generator.randrange(2)),
               lambda: kiosk.run(f"barecube ctl screen {generator.choice(['on', 'on', 'off'])}")]

    def load_config(text):
        kiosk.write("/etc/barecube.conf", f"{text}text = Soak\n")
        kiosk.run("barecube ctl reload")

    def get_usage_after(event_count):
        """Samples an idle process with one model on one screen: no load, preload, request or crossfade is pending."""
        load_config("model = cube\nmodel = /srv/part.stl\ninterval = 1\nfps = 1\nmath = fixed\n")
        for _ in range(event_count):
            generator.choice(actions)()
            time.sleep(generator.random() / 2)
        kiosk.plug(0, 0, 1)
        kiosk.plug(*SCREEN_SIZE)
        kiosk.run(f"chvt {KIOSK_VT}; barecube ctl screen on")
        load_config(STILL_CONFIG)
        wait_until(lambda: [screen["width"] for screen in get_status(kiosk)["screens"]] == [SCREEN_SIZE[0]],
                   "one screen")
        wait_until(lambda: list_open_input_devices(kiosk, pid), "the mouse to be opened")
        wait_until_asleep(kiosk, pid)
        memory, *descriptors = kiosk.run(f"""cd /proc/{pid}; awk '/RssAnon/ {{ print $2 }}' status
            readlink fd/* | tr -d 0-9 | sort""").splitlines()
        print(f"after {event_count} events: {memory} KiB, {len(descriptors)} descriptors")
        return int(memory), descriptors

    memory, descriptors = get_usage_after(15)
    later_memory, later_descriptors = get_usage_after(30 * SOAK_SCALE)
    assert get_unit_property(kiosk, "MainPID") == pid
    assert later_descriptors == descriptors and later_memory - memory < 512
