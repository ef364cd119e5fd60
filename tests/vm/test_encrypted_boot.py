"""The packaged splash on a LUKS root, through initramfs-tools and dracut. Screenshots stay beside the program."""

import contextlib
import json
import re
from pathlib import Path

import numpy
import pytest

from encrypted_boot import FONT, Recorder, create_system, has_logo, is_splash
from rig import SCREEN_SIZE, wait_until
from rig.cache import run_shell
from rig.encrypted import EARLY_AGENT_ARGUMENTS, FAST_CPU, PASSPHRASE, TOOLS, EncryptedMachine, add_early_agent
from rig.machine import BOOT_TIMEOUT_SECONDS
from screens import is_text, wait_for_text

CONTROL = "barecube ctl --control /run/barecube-splash/control"
PROMPTS = {"initramfs-tools": "Please unlock disk root:", "dracut": "Please enter passphrase for disk root:"}
RETRY = "That was not accepted. Try again."
PREVIOUS_BOOT_MS = 200_001
SPARE_VT = 63
# In pixels. The getty's first lines end above this row.
BANNER_HEIGHT = 80
FILES = {
    "/srv/font.ttf": FONT,
    "/srv/models": Path(__file__).parents[1] / "data/awkward/ref",
    "/srv/style.conf": "background = #203040\ntext-color = #ffff00\nfont = font.ttf\n",
    # The low rate and the integer arithmetic leave most of the emulated CPU to the boot.
    "/srv/splash.conf": "config = /srv/style.conf\nmodel = /srv/logo.png\ntext = Starting\nfps = 0.5\nantialias = 1\n"
                        "math = fixed\nquality = full\nkeep-timeout = 600\n",
    # A long boot, so that the bar keeps moving.
    "/var/lib/barecube-splash/duration": f"{PREVIOUS_BOOT_MS}\n",
    # The agent keeps running during the shutdown.
    "/etc/systemd/system/agent.service": """[Unit]
        DefaultDependencies=no
        After=basic.target
        Wants=multi-user.target gate.service
        [Service]
        ExecStart=/bin/sh /rig/agent""",
    # The boot stops at three gates: before the hand-over, before the getty's reset of tty1, and after it.
    "/usr/local/bin/gate": "#!/bin/sh\nmkfifo /run/$1.gate\nread -r _ </run/$1.gate\n",
    "/etc/systemd/system/gate.service": """[Unit]
        Before=systemd-user-sessions.service
        [Service]
        Type=oneshot
        RemainAfterExit=yes
        ExecStart=gate hand-over""",
    "/etc/systemd/system/barecube-splash-quit.service.d/gate.conf":
        "[Service]\nExecStartPost=gate reset\nTimeoutStartSec=1h\n",
    "/etc/systemd/system/getty@tty1.service.d/gate.conf":
        "[Service]\nType=simple\nExecStart=\nExecStart=/bin/sh -c 'gate login; exec agetty --noclear - linux'\n",
    # Nothing else waits for the shutdown splash, so the power could be off before its first frame.
    "/etc/systemd/system/final.target.d/gate.conf": "[Unit]\nWants=final-gate.service\nAfter=final-gate.service\n",
    "/etc/systemd/system/final-gate.service":
        "[Unit]\nDefaultDependencies=no\n[Service]\nType=oneshot\nExecStart=gate final\n",
}


@pytest.fixture(scope="module")
def system(tmp_path_factory):
    system = create_system(tmp_path_factory.mktemp("encrypted"), FILES)
    system.run("cp /srv/splash.conf /etc/barecube-splash.conf")
    system.shorten_initramfs_boot()
    system.initramfs = {tool: system.build_initramfs(tool, "barecube-splash enable", tool) for tool in TOOLS}
    system.build_disk()
    yield system
    system.remove()


@pytest.fixture
def boot_encrypted(system):
    with contextlib.ExitStack() as machines:
        yield lambda tool, append="", initramfs=None, qemu=FAST_CPU: machines.enter_context(
            EncryptedMachine(system, tool, initramfs or system.initramfs[tool], append, qemu))


def unlock_with_retry(machine, recorder, prompt):
    recorder.wait_for_caption(f"{prompt}\n_", "prompt")
    machine.type_keys("qs p")  # hotkeys outside the splash
    machine.key("caps_lock")
    recorder.wait_for_caption(f"{prompt}\n••••\nCaps Lock is on", "caps-lock")
    machine.key("caps_lock", "ret")
    recorder.wait_for_caption(f"{prompt}\n_\n{RETRY}", "retry")
    machine.key("esc")
    recorder.wait_for(lambda shot: is_splash(shot) and not has_logo(shot), "log")
    machine.key("esc")
    recorder.wait_for_caption(f"{prompt}\n_\n{RETRY}", "log-closed")
    machine.type_keys(PASSPHRASE)
    recorder.wait_for_caption(f"{prompt}\n{'•' * len(PASSPHRASE)}\n{RETRY}", "typed")
    machine.key("ret")
    recorder.wait_for_caption("Starting", "unlocked")


def check_process_from_initramfs(machine):
    """The unit's main process is the one that asked for the passphrase, and its root is the disk."""
    pid = machine.run("systemctl show --value -p MainPID barecube-splash").strip()
    assert machine.run(f"readlink /proc/{pid}/exe").endswith("(deleted)\n")
    machine.run(f"[ /proc/{pid}/root -ef / ]")


def answer_with_another_keymap(machine, recorder):
    """A request from the root file system, after systemd has reset the console."""
    machine.run("printf 'keycode 21 = z\\nkeycode 44 = y\\n' | loadkeys --console /dev/tty1")
    job = machine.start("systemd-ask-password --no-tty --timeout 0 Second:")
    recorder.wait_for_caption("Second:\n_", "second-prompt")
    machine.type_keys("yzzyx\n")
    assert (job.wait(), job.output) == (0, "zyyzx\n")
    logs = machine.read_vt_text(1) + machine.run(f"journalctl --no-pager; {CONTROL} status")
    assert "zyyzx" not in logs and PASSPHRASE not in logs


def pass_gate(machine, recorder, name, next_name):
    machine.run(f"echo >/run/{name}.gate")
    job = machine.start(f"sh -c 'until [ -p /run/{next_name}.gate ]; do sleep 0.2; done'")
    recorder.wait_for(lambda shot: is_splash(shot) and not job.is_running, next_name)


def assert_splash_waits(machine):
    """The splash polls tty1 between any two requests."""
    machine.run(f"{CONTROL} status; {CONTROL} status")
    assert machine.get_active_vt() == SPARE_VT and is_splash(machine.screenshot())


def hand_over_to_getty(machine, recorder):
    machine.wait_until("[ -p /run/hand-over.gate ]")
    pass_gate(machine, recorder, "hand-over", "reset")
    machine.run("echo A line that the reset erases >/dev/tty1")
    assert_splash_waits(machine)
    pass_gate(machine, recorder, "reset", "login")
    assert not machine.read_vt_text(1).strip()
    assert_splash_waits(machine)
    # The kernel scans out this buffer, and then draws the console into it from the top down.
    fbcon_buffer = numpy.frombuffer(machine.read("/dev/fb0"), numpy.uint8).reshape(*SCREEN_SIZE[::-1], 4)
    assert numpy.array_equal(fbcon_buffer[..., 2::-1], machine.screenshot())
    machine.run("echo >/run/login.gate")
    shot = recorder.wait_for(lambda shot: not is_splash(shot), "hand-over")
    assert is_text(shot[:BANNER_HEIGHT])
    assert machine.get_active_vt() == 1 and "Debian" in machine.read_vt_text(1)
    Recorder(machine, f"{recorder.output_directory.name}-login").wait_for(is_text, "login")


def start_shutdown(machine, verb, recording_name):
    machine.run(f"systemctl {verb}")
    recorder = Recorder(machine, recording_name)
    recorder.wait_for(lambda shot: is_splash(shot) and has_logo(shot), "started")
    machine.wait_until("[ -p /run/final.gate ]; echo >/run/final.gate")
    return recorder


@pytest.mark.parametrize("tool, shutdown_verb", zip(TOOLS, ["reboot", "poweroff"]))
def test_one_splash_runs_from_passphrase_to_login_and_another_at_shutdown(boot_encrypted, tool, shutdown_verb):
    machine = boot_encrypted(tool)
    recorder = Recorder(machine, tool)
    unlock_with_retry(machine, recorder, PROMPTS[tool])
    recorder.wait_for(lambda shot: machine.has_agent_started(), "root-file-system")
    check_process_from_initramfs(machine)
    answer_with_another_keymap(machine, recorder)
    assert json.loads(machine.run(f"{CONTROL} status"))["progress"] > 0 and len(set(recorder.bar_lengths)) > 3

    hand_over_to_getty(machine, recorder)
    machine.wait_until("grep -q login: /dev/vcs1; systemctl is-active multi-user.target")
    machine.wait_until("[ $(systemctl show --value -p SubState barecube-splash) = exited ]")
    assert "barecube" not in machine.run("systemctl --failed")
    assert int(machine.run("cat /var/lib/barecube-splash/duration")) not in (0, PREVIOUS_BOOT_MS)
    assert (machine.get_active_vt(), machine.get_vt_state(1)) == (1, "text auto keys")

    recorder = start_shutdown(machine, shutdown_verb, f"{tool}-shutdown")
    recorder.wait_for(lambda shot: machine.has_shut_down, shutdown_verb)
    assert has_logo(machine.screenshot())


@pytest.mark.full_matrix
def test_the_shutdown_splash_lets_dracut_close_the_root_and_use_the_console(system, boot_encrypted):
    image = system.initramfs["dracut"]
    machine = boot_encrypted("dracut", qemu=f"{FAST_CPU} -drive file={image},format=raw,if=virtio,readonly=on")
    Recorder(machine, "dracut-script").wait_for_caption(f"{PROMPTS['dracut']}\n_", "prompt")
    machine.type_keys(f"{PASSPHRASE}\n")
    machine.wait_until("[ -p /run/hand-over.gate ]", BOOT_TIMEOUT_SECONDS)
    # As dracut-initramfs-restore, which cannot unpack an uncompressed image.
    machine.run("""systemctl stop barecube-splash; cd /run/initramfs; cpio -idu --quiet </dev/vdb
        cp /usr/local/bin/vtctl bin""")
    # rd.break=pre-shutdown would start a shell here, before the script kills the remaining processes.
    machine.write("/run/initramfs/lib/dracut/hooks/pre-shutdown/99-wait.sh",
                  "until [ \"$(vtctl state /dev/tty1)\" = 'text auto keys' ]; do sleep 0.2; done")
    machine.write("/run/initramfs/lib/dracut/hooks/shutdown/99-report.sh",
                  "{ cat /proc/mounts; dmsetup ls; } >/dev/ttyS0 2>&1")
    start_shutdown(machine, "poweroff", "dracut-script")
    wait_until(lambda: machine.has_shut_down, "the power-off")
    assert "No devices found" in machine.kernel_log and "/oldroot" not in machine.kernel_log
    assert is_text(machine.screenshot())


@pytest.mark.full_matrix
@pytest.mark.parametrize("failure", ["KILL", "STOP", "nomodeset"])
@pytest.mark.parametrize("tool", TOOLS)
def test_the_text_prompt_works_if_the_splash_dies_hangs_or_cannot_draw(system, boot_encrypted, tool, failure):
    machine = boot_encrypted(tool, f"{EARLY_AGENT_ARGUMENTS} {failure}", add_early_agent(system.initramfs[tool]))
    if failure != "nomodeset":
        recorder = Recorder(machine, f"{tool}-{failure}")
        recorder.wait_for_caption(f"{PROMPTS[tool]}\n_", "prompt")
        machine.type_keys("stale")
        recorder.wait_for_caption(f"{PROMPTS[tool]}\n•••••", "typed")
        machine.run(f"kill -{failure} $(grep -l '^@.*barecube' /proc/[0-9]*/cmdline | cut -d/ -f3)")
    for count, answer in enumerate(["wrong", PASSPHRASE], 1):
        machine.wait_until(f"[ $(grep -o '{PROMPTS[tool]}' /dev/vcs1 | wc -l) = {count} ]", BOOT_TIMEOUT_SECONDS)
        wait_for_text(machine)
        machine.type_keys(f"{answer}\n")
    machine.wait_until("[ -e /dev/mapper/root ]", BOOT_TIMEOUT_SECONDS)
    assert not re.search(f"stale|wrong|{PASSPHRASE}", machine.read_vt_text(1))


def test_the_hooks_are_inactive_by_default_and_small(system):
    for tool in TOOLS:
        listing = run_shell(f"cpio -tv <{system.initramfs[tool]}").splitlines()
        assert 2**20 < sum(int(line.split()[4]) for line in listing if "barecube" in line) <= 4 * 2**20
    assert "not a dynamic" in system.run("ldd /usr/libexec/barecube/barecube-initramfs || true")
    system.run("""mv /etc/barecube-splash.enabled /tmp; mkdir /tmp/tree
        DESTDIR=/tmp/tree /usr/share/initramfs-tools/hooks/barecube; rmdir /tmp/tree
        if bash -c '. /usr/lib/dracut/modules.d/50barecube/module-setup.sh; check'; then exit 1; fi
        mv /tmp/barecube-splash.enabled /etc""")


def copy_splash_files(system, model):
    """Return the hooks' messages, and the files that they copy for a model."""
    return system.run(f"""echo 'model = {model}' >/tmp/splash.conf
        mount --bind /tmp/splash.conf /etc/barecube-splash.conf
        cd $(mktemp -d); /usr/libexec/barecube/copy-splash-files . || true; find . -type f""")


def test_the_hooks_copy_what_a_model_refers_to_or_say_why_not(system):
    assert set(copy_splash_files(system, "/srv/models/textured.obj").split()) == {
        "./etc/barecube-splash.conf", "./srv/models/textured.obj", "./srv/models/textured.mtl",
        "./srv/models/squares.png", "./usr/share/fonts/truetype/dejavu/DejaVuSans.ttf",
        "./var/lib/barecube-splash/duration", "./usr/libexec/barecube/check-plymouth"}
    output = copy_splash_files(system, "/srv/models/plain.fbx")
    assert "plain.fbx" in output and "left out of the initramfs" in output and "\n./" not in output


def test_an_active_plymouth_is_named_with_the_way_to_disable_it(system):
    script = """cd $(mktemp -d); ln -s /bin/true plymouthd; echo '{}' >cmdline; mount --bind cmdline /proc/cmdline
        PATH=$PWD:$PATH /usr/libexec/barecube/check-plymouth && echo starts || true"""
    assert "add plymouth.enable=0" in system.run(script.format("quiet splash"))
    assert system.run(script.format("quiet plymouth.enable=0")) == "starts\n"
