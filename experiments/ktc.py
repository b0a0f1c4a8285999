#!/usr/bin/python3
"""Scores segmented images of the Kuopio Tomography Challenge's training targets, in Markdown."""

import sys
from pathlib import Path
from typing import Any

import numpy as np
from harness import print_table, running
from scipy.io import loadmat
from scipy.ndimage import gaussian_filter

TANK = {
    "outer": {"circle": {"center": [0, 0], "radius": 0.115}},
    "electrodes": {"count": 32, "width": 0.115 * np.pi / 32, "first": [0, 0.115]},
    "units": {"current": "mA"},
}


def local_mean(image: Any) -> Any:
    def blurred(field: Any) -> Any:
        return gaussian_filter(field, sigma=80, truncate=2, mode="constant")

    return blurred(image) / blurred(np.ones_like(image))


def structural_similarity(a: Any, b: Any) -> float:
    """Of two masks, with the challenge's window and constants."""
    mean_a, mean_b = local_mean(a), local_mean(b)
    covariance = local_mean(a * b) - mean_a * mean_b
    variances = mean_a * (1 - mean_a) + mean_b * (1 - mean_b)
    brightness = (2 * mean_a * mean_b + 0.01**2) / (mean_a**2 + mean_b**2 + 0.01**2)
    return float(np.mean(brightness * (2 * covariance + 0.03**2) / (variances + 0.03**2)))


def main(folder: Path) -> None:
    scores: list[list[float]] = [[] for _ in range(7)]
    with running() as server:
        query = ["eit", "image", server.file(TANK), "--reference", folder / "ref.mat", "--segment"]
        for target in range(1, 5):
            truth = loadmat(folder / f"true{target}.mat")["truth"]
            frame = ["--data", folder / f"data{target}.mat", "--pixels", len(truth)]
            for level, own in enumerate(scores):
                lost = ",".join(str(k + 1) for k in range(2 * level))
                answer = server.ask(*query, *frame, *(["--drop", lost] if lost else []))
                image = np.array(answer["values"])
                own += [
                    structural_similarity(1.0 * (truth == k), 1.0 * (image == k)) for k in (1, 2)
                ]
    means = [f"{mean:.2f}" for mean in (*np.mean(scores, axis=1), np.mean(scores))]
    print_table("Segmentation", ["Level", *"1234567", "All"], [["Score", *means]])


if __name__ == "__main__":
    main(Path(sys.argv[1]))
