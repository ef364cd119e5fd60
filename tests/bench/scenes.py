"""The scenes, and the sets that they are selected by."""

from dataclasses import dataclass, replace

import models
import pbr
from models import Model


@dataclass(frozen=True)
class Scene:
    model: Model
    options: str = ""
    max_mismatch: float = 0.01  # of the pixels that the model covers, how many may differ
    library: bool = False  # drawn through the library's calls, not by the command
    is_pbr: bool = False  # lit by environment.py, and modeled within the unit sphere

    def with_options(self, options: str) -> "Scene":
        return replace(self, options=f"{self.options} {options}")


# Where a texture is minified the two may choose neighboring levels, and lines may step elsewhere.
MINIFIED, LINES = 0.03, 0.10

CORE = {
    "cube": Scene(models.CUBE, "--shading flat"),
    "panel": Scene(models.CRATE, "--size 480x320", MINIFIED),
    "crate": Scene(models.CRATE, "--distance 1.6"),
    "lattice": Scene(models.LATTICE, "--distance 2", MINIFIED),
    "barrel": Scene(models.BARREL, "--distance 2.6", MINIFIED),
    "bunny": Scene(models.BUNNY),
    "bunny-4k": Scene(models.BUNNY, "--size 3840x2160"),
    "bunny-aa": Scene(models.BUNNY, "--antialias 4"),
    "bunny-wire": Scene(models.BUNNY, "--shading wire", LINES),
    "knot-1m": Scene(models.knot_files(1)["GLB"]),
}

WIDE = {
    "assembly": Scene(models.ASSEMBLY),
    "slivers": Scene(models.SLIVERS),
    "needles": Scene(models.NEEDLES),
    "swarm": Scene(models.SWARM),
    "inside": Scene(models.HALL, "--distance 0.2 --fov 70", MINIFIED),
    "floor": Scene(models.FLOOR, "--distance 1.2 --angles -90,0,0", MINIFIED),
    "globe": Scene(models.GLOBE, "", MINIFIED),
    "terrain": Scene(models.TERRAIN, "--distance 2.2", MINIFIED),
    "scan": Scene(models.SCAN),
    "bubbles": Scene(models.BUBBLES),
    "panes": Scene(models.PANES, "--distance 2.6 --angles -50,-50,0"),
    "foliage": Scene(models.FOLIAGE, "", MINIFIED),
    "points": Scene(models.CLOUD, "", MINIFIED),
    "watch": Scene(models.BARREL, "--size 240x240", MINIFIED),
    "odd": Scene(models.BUNNY, "--size 1365x767"),
    "portrait": Scene(models.BARREL, "--size 1080x1920", MINIFIED),
    "rgb565": Scene(models.CRATE, "--size 800x480 --format rgb565 --distance 2", MINIFIED),
    "rotated": Scene(models.CRATE, "--rotate 90 --distance 1.6"),
    "8k": Scene(models.BARREL, "--size 7680x4320"),
}

LIBRARY = {
    "objects-1k": Scene(models.BALL, "--grid 10", library=True),
    "objects-8k": Scene(models.CUBE, "--grid 20", library=True),
}

PBR = {
    name: Scene(model, f"--shading pbr --antialias 4 --distance 2.9 {options}", is_pbr=True)
    for name, model, options in [
        ("pbr-panel", pbr.SMALL_VASE, "--size 480x320"),
        ("pbr-vase", pbr.VASE, ""),
        ("pbr-spheres", pbr.SPHERES, ""),
        ("pbr-dense", pbr.COIL, ""),
        ("pbr-skinned", pbr.WORM, ""),
    ]
}

SETS = {
    "core": CORE,
    "pbr": PBR,
    "wide": WIDE,
    "wide-aa": {f"{name}-aa": scene.with_options("--antialias 4") for name, scene in WIDE.items()},
    "library": LIBRARY,
    "huge": {"knot-10m": Scene(models.knot_files(10)["GLB"])},
}
SCENES = {name: scene for scenes in SETS.values() for name, scene in scenes.items()}


def select_scenes(names: list[str]) -> dict[str, Scene]:
    """Takes the names of scenes and of sets."""
    return {name: SCENES[name] for selected in names for name in SETS.get(selected, [selected])}
