"""docs/examples/follow_moonraker.py, against a local server with Moonraker's object query API."""

import http.server
import json
import os
import subprocess
import sys
import threading
from urllib.parse import parse_qs, urlsplit

import pytest

import harness
from gcode_files import make_tube


class MoonrakerHandler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        url, objects = urlsplit(self.path), self.server.printer_objects
        if url.path != "/printer/objects/query" or not objects:
            self.send_error(503, "Klippy Host not connected")
            self.server.error_count += 1
            return
        status = {name: objects[name] for name in parse_qs(url.query, keep_blank_values=True)}
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps({"result": {"eventtime": 1.0, "status": status}}).encode())

    def log_message(self, *arguments):
        pass


@pytest.fixture
def moonraker():
    with http.server.HTTPServer(("127.0.0.1", 0), MoonrakerHandler) as server:
        server.printer_objects, server.error_count = None, 0
        threading.Thread(target=server.serve_forever).start()
        yield server
        server.shutdown()


def make_objects(state, path=None, progress=0.0):
    size = path.stat().st_size if path else 0
    return {"print_stats": {"state": state, "filename": path.name if path else ""},
            "virtual_sdcard": {"file_path": path and str(path), "progress": progress, "is_active": state == "printing",
                               "file_position": int(progress * size), "file_size": size}}


@harness.needs("gcode")
def test_the_screen_follows_a_print(workspace, start, moonraker):
    model = workspace.write("my part=1 $(x).gcode", make_tube())
    running = start("--spin", "0,0,0")
    environment = os.environ | {"PATH": os.path.dirname(harness.PROGRAM), "no_proxy": "127.0.0.1"}
    with subprocess.Popen([sys.executable, harness.ROOT / "docs/examples/follow_moonraker.py",
                           f"http://127.0.0.1:{moonraker.server_port}", "--control", running.socket],
                          env=environment) as script:
        try:
            harness.wait_until(lambda: moonraker.error_count)
            for objects, text, progress in [
                    (make_objects("printing", model, 0.265), "Printing: layer 11 of 40", 26.5),
                    (make_objects("paused", model, 0.765), "Paused: layer 31 of 40", 76.5),
                    (make_objects("complete"), "Complete", 100)]:
                moonraker.printer_objects = objects
                harness.wait_until(lambda: running.status()["text"] == text)
                assert running.status()["progress"] == progress
        finally:
            script.kill()
