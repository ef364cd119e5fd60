"""Each file in tests/data/exporters renders like its reference."""

import csv

import pytest

import harness

DIRECTORY = harness.ROOT / "tests/data/exporters"
FEATURE_OF_KEYWORD = {"3mf": "3mf", "glb": "gltf", "fbx": "assimp", "tiff": "tiff", "textur": "png"}


def list_cases():
    with open(DIRECTORY / "expected.tsv", encoding="utf-8") as table:
        for row in csv.DictReader(table, delimiter="\t"):
            text = " ".join(row.values())
            marks = [harness.needs(feature) for keyword, feature in FEATURE_OF_KEYWORD.items() if keyword in text]
            yield pytest.param(row["file"], row["reference"], id=row["file"], marks=marks)


@pytest.mark.parametrize("name, reference", list_cases())
def test_image_matches_the_reference(render, name, reference):
    for angles in "20,30,0", "-25,200,0":
        actual, expected = (render("--antialias", 1, "--shading", "smooth", "--distance", 3.2, "--angles", angles,
                                   DIRECTORY / path).astype(int) for path in (name, reference))
        assert (abs(actual - expected).max(axis=2) > 20).sum() < 0.005 * expected.any(axis=2).sum(), angles
