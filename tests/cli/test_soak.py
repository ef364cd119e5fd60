"""20,000 frames times $SOAK_SCALE, with model swaps and resizes."""

import random

import pytest

from harness import SOAK_SCALE, write_fan


@pytest.mark.slow
def test_memory_and_descriptor_counts_do_not_grow(start, tmp_path):
    models = [write_fan(tmp_path / f"{count}.obj", count) for count in (10, 300, 50)] + ["cube", "rgb-cube"]
    choices = {"model": models, "size": ["64x48", "320x240", "97x131", "1x1"], "rotate": [0, 90, 180, 270],
               "shading": ["smooth", "flat", "wire", "ascii"], "text": ["", "Soak", "Ünïcödé"],
               "progress": ["none", 50], "spin": ["0,30,0", "50,-70,20"], "tumble": ["yes", "no"], "threads": [1, 2]}
    running, generator = start("--frames", 10**12), random.Random(1)

    def get_usage_at(frame_count):
        while running.status()["frames"] < frame_count:
            name = generator.choice(list(choices))
            running.request("set", name, generator.choice(choices[name]))
        running.request("reload")
        return running.get_resource_usage()

    memory, descriptors = get_usage_at(5_000)
    later_memory, later_descriptors = get_usage_at(5_000 + 20_000 * SOAK_SCALE)
    print(f"resident KiB: {memory} to {later_memory}; descriptors: {descriptors} to {later_descriptors}")
    assert later_descriptors == descriptors and later_memory - memory < 1024
