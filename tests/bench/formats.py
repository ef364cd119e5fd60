"""Writes meshes as model files."""

import json
import struct
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from shapes import Array, Mesh, compute_tangents

COMPONENT_TYPES = {"u1": 5121, "<u4": 5125, "<f4": 5126}


class Glb:
    def __init__(self) -> None:
        self.binary = bytearray()
        self.lists: dict[str, list[Any]] = {}
        self.textures: dict[bytes, int] = {}

    def add(self, name: str, entry: Any) -> int:
        self.lists.setdefault(name, []).append(entry)
        return len(self.lists[name]) - 1

    def view(self, data: bytes) -> int:
        offset = len(self.binary)
        self.binary += data + bytes(-len(data) % 4)
        return self.add("bufferViews", {"buffer": 0, "byteOffset": offset, "byteLength": len(data)})

    def vectors(self, values: Array) -> int:
        return self.add_accessor(values, "<f4", f"VEC{values.shape[1]}")

    def add_accessor(self, values: Array, component_type: str, element_type: str) -> int:
        """values has a row for each element."""
        values = values.astype(component_type)
        kind = {"componentType": COMPONENT_TYPES[component_type], "type": element_type, "count": len(values)}
        bounds = {"min": values.min(axis=0).tolist(), "max": values.max(axis=0).tolist()}
        return self.add("accessors", {"bufferView": self.view(values.tobytes()), **kind, **bounds})

    def texture(self, png: bytes) -> int:
        if png not in self.textures:
            image = self.add("images", {"bufferView": self.view(png), "mimeType": "image/png"})
            self.textures[png] = self.add("textures", {"source": image})
        return self.textures[png]

    def primitive(self, mesh: Mesh, two_sided: bool) -> dict[str, Any]:
        attributes = {"POSITION": self.vectors(mesh.positions), "NORMAL": self.vectors(mesh.normals)}
        surface: dict[str, Any] = {"metallicFactor": 0, "baseColorFactor": mesh.color}
        if mesh.png:
            attributes["TEXCOORD_0"] = self.vectors(mesh.uvs)
            surface["baseColorTexture"] = {"index": self.texture(mesh.png)}
        material = {"pbrMetallicRoughness": surface, "alphaMode": mesh.alpha, "doubleSided": two_sided}
        if mesh.metallic_roughness_png:
            surface["metallicFactor"] = 1
            surface["metallicRoughnessTexture"] = {"index": self.texture(mesh.metallic_roughness_png)}
        if mesh.normal_png:
            attributes["TANGENT"] = self.vectors(compute_tangents(mesh))
            material["normalTexture"] = {"index": self.texture(mesh.normal_png)}
        return {
            "attributes": attributes,
            "indices": self.add_accessor(mesh.triangles.reshape(-1, 1), "<u4", "SCALAR"),
            "material": self.add("materials", material),
        }

    def write(self, path: Path, primitives: list[Any], nodes: list[Any], roots: list[int]) -> None:
        self.add("meshes", {"primitives": primitives})
        self.add("buffers", {"byteLength": len(self.binary)})
        scene = {"asset": {"version": "2.0"}, "scene": 0, "scenes": [{"nodes": roots}], "nodes": nodes}
        text = json.dumps(scene | self.lists).encode()
        text += b" " * (-len(text) % 4)
        body = struct.pack("<I4s", len(text), b"JSON") + text + struct.pack("<I4s", len(self.binary), b"BIN")
        path.write_bytes(struct.pack("<4sII", b"glTF", 2, 12 + len(body) + len(self.binary)) + body + self.binary)


def write_glb(path: Path, meshes: Sequence[Mesh], two_sided: bool = False) -> None:
    glb = Glb()
    glb.write(path, [glb.primitive(mesh, two_sided) for mesh in meshes], [{"mesh": 0}], [0])


def write_stl(path: Path, mesh: Mesh) -> None:
    facets = np.zeros(len(mesh.triangles), [("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("spare", "<u2")])
    facets["normal"] = mesh.normals[mesh.triangles[:, 0]]
    facets["corners"] = mesh.positions[mesh.triangles]
    path.write_bytes(struct.pack("<80xI", len(facets)) + facets.tobytes())


def write_ply(path: Path, mesh: Mesh, colors: Array | None = None) -> None:
    """Binary. A mesh with no triangles becomes a point cloud."""
    vertices = mesh.positions.astype("<f4").view("u1")
    header = ["ply", "format binary_little_endian 1.0", f"element vertex {len(vertices)}"]
    header += [f"property float {axis}" for axis in "xyz"]
    if colors is not None:
        header += [f"property uchar {channel}" for channel in ("red", "green", "blue")]
        vertices = np.hstack([vertices, colors.astype("u1")])
    faces = np.zeros(len(mesh.triangles), [("size", "u1"), ("corners", "<i4", 3)])
    faces["size"], faces["corners"] = 3, mesh.triangles
    if len(faces):
        header += [f"element face {len(faces)}", "property list uchar int vertex_indices"]
    path.write_bytes("\n".join([*header, "end_header\n"]).encode() + vertices.tobytes() + faces.tobytes())


def write_obj(path: Path, mesh: Mesh) -> None:
    with path.open("w") as file:
        np.savetxt(file, mesh.positions, "v %.6f %.6f %.6f")
        np.savetxt(file, mesh.triangles + 1, "f %d %d %d")
