"""Field defects as formulas, with seeded sizes and places. They share nothing with the product's own scotomas."""

from collections.abc import Callable

import numpy as np

NINE_SHAPES = (
    "central", "peripheral", "hemifield", "quadrant", "altitudinal", "arcuate", "ring", "paracentral", "islands",
)  # fmt: skip
OTHER_SHAPES = ("wedge", "sparing", "blotches", "oblique")  # kept out of the method's development
SHAPES = ("none", *NINE_SHAPES, *OTHER_SHAPES)

Lost = Callable[[np.ndarray, np.ndarray], np.ndarray]


def defect(shape: str, seed: int) -> Lost:
    """A function that says whether positions in the visual field are blind."""
    rng = np.random.default_rng([seed, *shape.encode()])
    side, up = rng.choice([-1, 1], 2)
    size, turn = rng.random(), rng.uniform(0, 2 * np.pi)
    islands = [(rng.uniform(-16, 16), rng.uniform(-9, 9), rng.uniform(2.5, 4)) for _ in range(rng.integers(2, 5))]
    waves = rng.normal(0, 0.17, (12, 2)), rng.uniform(0, 2 * np.pi, 12)

    def lost(x: np.ndarray, y: np.ndarray) -> np.ndarray:
        radius, angle = np.hypot(x, y), np.arctan2(up * y, side * x)
        inner = 5 + 4 * size
        match shape:
            case "none":
                return radius < 0
            case "central":
                return radius < 4 + 3 * size
            case "peripheral":
                return radius > 5 + 5 * size
            case "hemifield":
                return side * x > 0
            case "quadrant":
                return (side * x > 0) & (up * y > 0)
            case "altitudinal":
                return up * y > 0
            case "arcuate":
                return (radius > inner + 1) & (radius < inner + 7) & (angle > 0.3 * size)
            case "ring":
                return (radius > inner) & (radius < inner + 5)
            case "paracentral":
                return np.hypot(x - inner * np.cos(turn), y - 0.8 * inner * np.sin(turn)) < 3 + size
            case "islands":
                return np.any([np.hypot(x - at_x, y - at_y) < reach for at_x, at_y, reach in islands], axis=0)
            case "wedge":
                return (np.cos(angle - turn) > 0.85) & (radius > 3)
            case "sparing":
                return (side * x > 0) & (radius > 3 + 3 * size)
            case "blotches":
                return sum(np.cos(a * x + b * y + phase) for (a, b), phase in zip(*waves, strict=True)) > 1.2
            case "oblique":
                return x * np.cos(turn) + y * np.sin(turn) > 3 + 3 * size
        raise ValueError(f"There is no shape '{shape}'.")

    return lost
