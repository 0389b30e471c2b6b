"""The target's random walk, with and without jumps. The figures were measured from the recordings of Grillini et al."""

import numpy as np

# A walk is made at this rate and then read at the frame times, so a seed gives one path at every refresh rate.
WALK_RATE_HZ = 1200
JUMP_QUANTILES = (0.0, 0.03, 0.25, 0.5, 0.75, 0.95, 1.0)
JUMP_SIZES_DEG = (2.7, 4.8, 8.1, 10.7, 15.3, 23.5, 33.0)
JUMP_DIRECTIONS_TRIED = 64


def wander_deg(
    rng: np.random.Generator,
    duration_s: float,
    rate_hz: float,
    speed_deg_s: tuple[float, float] = (11.7, 5.7),
    smoothing_s: float = 0.036,
) -> np.ndarray:
    """An unbounded walk from (0, 0), one row a frame.

    Velocity is white noise smoothed by a Gaussian of sigma `smoothing_s`; `speed_deg_s` is its SD on each axis.
    """
    steps = int(duration_s * WALK_RATE_HZ) + 2
    half_width = int(4 * smoothing_s * WALK_RATE_HZ)
    kernel = np.exp(-0.5 * (np.arange(-half_width, half_width + 1) / (smoothing_s * WALK_RATE_HZ)) ** 2)
    kernel /= np.linalg.norm(kernel)
    frame_steps = np.arange(round(duration_s * rate_hz)) * WALK_RATE_HZ / rate_hz
    axes = []
    for speed in speed_deg_s:
        velocity_deg_s = speed * np.convolve(rng.standard_normal(steps + 2 * half_width), kernel, mode="valid")
        position_deg = np.cumsum(velocity_deg_s) / WALK_RATE_HZ
        axes.append(np.interp(frame_steps, np.arange(steps), position_deg - position_deg[0]))
    return np.stack(axes, axis=1)


def reflect(position_deg: np.ndarray, reach_deg: tuple[float, float]) -> np.ndarray:
    """Fold a path into the box. It bounces off the sides, and so keeps its speed."""
    reach = np.asarray(reach_deg)
    return reach - np.abs((position_deg + reach) % (4 * reach) - 2 * reach)


def jump_frames(
    rng: np.random.Generator, duration_s: float, rate_hz: float, interval_s: tuple[float, float]
) -> np.ndarray:
    """The frames in which the target jumps."""
    times_s = np.cumsum(rng.uniform(*interval_s, size=int(duration_s / interval_s[0]) + 1))
    frames = np.round(times_s * rate_hz).astype(int)
    return frames[frames < round(duration_s * rate_hz)]


def bounded_path_deg(
    rng: np.random.Generator, wander: np.ndarray, jumps: np.ndarray, reach_deg: tuple[float, float]
) -> np.ndarray:
    """Keep the walk inside the box, and add a jump in each of the given frames."""
    path_deg = np.empty_like(wander)
    start_deg = np.zeros(2)
    for first, end in zip([0, *jumps], [*jumps, len(wander)], strict=True):
        if first:
            start_deg = _landing_deg(rng, path_deg[first - 1], reach_deg)
        path_deg[first:end] = reflect(start_deg + wander[first:end] - wander[first], reach_deg)
    return path_deg


def _landing_deg(rng: np.random.Generator, from_deg: np.ndarray, reach_deg: tuple[float, float]) -> np.ndarray:
    """The size is drawn first, so that the box changes the jumps' directions rather than their sizes."""
    size_deg = np.interp(rng.random(), JUMP_QUANTILES, JUMP_SIZES_DEG)
    angles = rng.uniform(0, 2 * np.pi, JUMP_DIRECTIONS_TRIED)
    landings_deg = from_deg + size_deg * np.stack([np.cos(angles), np.sin(angles)], axis=1)
    overshoot_deg = np.maximum(np.abs(landings_deg) - reach_deg, 0).sum(axis=1)
    return np.clip(landings_deg[overshoot_deg.argmin()], np.negative(reach_deg), reach_deg)
