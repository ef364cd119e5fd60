#!/usr/bin/python3
"""Shows a Klipper printer's current print. Usage: follow_moonraker.py MOONRAKER_URL [CTL_OPTION...]"""

import json
import subprocess
import sys
import time
import urllib.request

POLL_SECONDS = 1


def run_ctl(*words: str) -> str:
    return subprocess.run(["barecube", "ctl", *sys.argv[2:], *words], check=True, stdout=subprocess.PIPE,
                          text=True).stdout


def show_status(status: dict, shown_file: tuple | None) -> tuple | None:
    """Returns the path and size of the file that is now shown."""
    sdcard, state = status["virtual_sdcard"], status["print_stats"]["state"]
    if not sdcard["file_path"]:  # Klipper closes the file when a print ends
        run_ctl("set", f"text={state.capitalize()}", *["progress=100"] * (state == "complete"))
        return None
    current_file = sdcard["file_path"], sdcard["file_size"]
    model = [f"model={sdcard['file_path']}"] * (current_file != shown_file)
    run_ctl("set", *model, f"progress={100 * sdcard['progress']:.6f}")
    layers = json.loads(run_ctl("status"))
    run_ctl("set", f"text={state.capitalize()}: layer {layers['layer']} of {layers['layer_count']}")
    return current_file


def main() -> None:
    url = sys.argv[1].rstrip("/") + "/printer/objects/query?virtual_sdcard&print_stats"
    shown_file = None
    while True:
        try:
            with urllib.request.urlopen(url, timeout=10) as response:
                shown_file = show_status(json.load(response)["result"]["status"], shown_file)
        except (OSError, ValueError, KeyError, subprocess.CalledProcessError) as error:
            print(f"retrying: {error}", file=sys.stderr)
            shown_file = None
        time.sleep(POLL_SECONDS)


if __name__ == "__main__":
    main()
