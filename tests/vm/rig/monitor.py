"""QEMU's own interfaces: its monitor, and the VNC server through which a screen is resized."""

import json
import re
import socket
import struct
from pathlib import Path
from typing import Any


class Monitor:
    def __init__(self, connection: socket.socket) -> None:
        self.stream = connection.makefile("rw")
        self.call("qmp_capabilities")

    def call(self, command: str, **arguments: Any) -> Any:
        print(json.dumps({"execute": command, "arguments": arguments}), file=self.stream, flush=True)
        for reply in map(json.loads, self.stream):
            if "error" in reply:
                raise RuntimeError(f"{command}: {reply['error']['desc']}")
            if "return" in reply:
                return reply["return"]
        raise RuntimeError("QEMU has stopped")

    def has_pending_hotplug(self) -> bool:
        """Reads events_read, the first word of virtio-gpu's configuration."""
        memory = self.call("human-monitor-command", **{"command-line": "info mtree -f"})
        address = re.findall(r"(\w+)-\w+ .*: virtio-pci-device-virtio-gpu", memory)[0]
        word = self.call("human-monitor-command", **{"command-line": f"xp /1wx 0x{address}"})
        return int(word.split()[-1], 16) != 0

    def send_input(self, kind: str, *events: dict[str, Any]) -> None:
        self.call("input-send-event", events=[{"type": kind, "data": event} for event in events])


def request_size(server: Path, width: int, height: int) -> None:
    """Perform the VNC handshake, send SetDesktopSize, and wait for the reply."""
    with socket.socket(socket.AF_UNIX) as viewer:
        viewer.settimeout(60)
        viewer.connect(str(server))
        viewer.sendall(struct.pack(">14sBxHHB9xHH4x", b"RFB 003.008\n\1\1", 251, width, height, 1, width, height))
        with viewer.makefile("rb") as answers:
            version_and_security, server_init = 12 + 2 + 4, 24
            name_length = struct.unpack(">I", answers.read(version_and_security + server_init)[-4:])[0]
            if len(answers.read(name_length + 1)) <= name_length:
                raise RuntimeError("QEMU did not answer the request for another size")
