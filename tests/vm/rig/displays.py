"""The displays that a guest can be given."""

from dataclasses import dataclass

# The preferred mode. Emulated rendering costs in proportion to its area.
SCREEN_SIZE = (640, 480)
MODE = "xres=%d,yres=%d" % SCREEN_SIZE
VGA = f"-device VGA,id=gpu,{MODE}"
CIRRUS = "-device cirrus-vga,id=gpu"


@dataclass(frozen=True)
class Display:
    qemu: str = ""
    modules: tuple[str, ...] = ()
    append: str = ""
    heads: int = 0  # outputs that can be resized and unplugged

    @property
    def needs_firmware(self) -> bool:
        """Only the kernel's own boot stub asks the firmware about the screen."""
        return bool(self.append) or not self.modules


DISPLAYS = {
    "bochs": Display(VGA, ("bochs",)),
    "virtio": Display(f"-device virtio-gpu-pci,id=gpu,max_outputs=2,{MODE}", ("virtio_gpu",), heads=2),
    "cirrus": Display(CIRRUS, ("cirrus",)),
    "qxl": Display("-device qxl-vga,id=gpu", ("qxl",)),
    "vkms": Display(modules=("vkms",)),
    "simpledrm": Display(VGA, ("simpledrm", "vesa_simple"),
                         "vga=0x344 initcall_blacklist=sysfb_init,simplefb_driver_init"),
    "vesafb8": Display(VGA, append="vga=0x305"),
    "vesafb15": Display(VGA, append="vga=0x316"),
    "vesafb16": Display(VGA, append="vga=0x317"),
    "vesafb24": Display(VGA, append="vga=0x318"),
    "vesafb32": Display(VGA, append="vga=0x344"),
    "efifb": Display(f"{VGA} -bios OVMF.fd"),
    "cirrusfb": Display(CIRRUS, ("cirrusfb mode_option=640x480-16",)),
    "vfb": Display(modules=("vfb vfb_enable=1 videomemorysize=8388608 mode_option=800x600-32",)),
    "none": Display(VGA),
}
