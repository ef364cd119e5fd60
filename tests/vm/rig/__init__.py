"""Real Debian kernels under QEMU's software emulation, driven from Python.

The host must be Debian 12: kernels, their sources and the systemd guest come through its apt.
"""

from .displays import DISPLAYS, SCREEN_SIZE
from .guest import Guest
from .images import KERNELS
from .machine import Job, Machine, wait_until

__all__ = ["DISPLAYS", "KERNELS", "SCREEN_SIZE", "Guest", "Job", "Machine", "wait_until"]
