"""Eye movements and tracker noise of many kinds, to train gaze prediction on. Traces are N x 2 degrees at 2000 Hz."""

import numpy as np
from scipy import ndimage, signal

RATE_HZ = 2000


def eye_movements(rng: np.random.Generator, duration_s: float) -> np.ndarray:
    """One made-up person: saccades off a main sequence, drift or pursuit, and the pupil's wobble within the iris."""
    count = int(duration_s * RATE_HZ)
    velocity = np.zeros((count + RATE_HZ, 2))
    slowness, usual_deg = rng.lognormal(0.03, 0.22), rng.lognormal(1.0, 0.7)
    rise, roughness = rng.uniform(1.8, 3.6), rng.uniform(0, 0.16) * (rng.random() < 0.8)
    overshooting = rng.random() ** 2
    start = RATE_HZ // 2
    while start < count:
        amplitude_deg = np.clip(usual_deg * rng.lognormal(0, 0.9), 0.15, 35)
        angle = rng.uniform(0, 2 * np.pi)
        length = (
            RATE_HZ * slowness * rng.lognormal(0, 0.12) * (0.011 + 0.011 * amplitude_deg**0.4 + 0.0015 * amplitude_deg)
        )
        fall = rise * (1 + rng.uniform(-0.1, 0.25) + amplitude_deg * rng.uniform(0, 0.04))
        for axis, share in enumerate((np.cos(angle), np.sin(angle))):
            phase = np.linspace(0, 1, int(length * rng.lognormal(0, 0.1)))
            profile = phase ** (rise * rng.lognormal(0, 0.08) - 1) * (1 - phase) ** (fall - 1)
            profile = (profile / profile.max()) ** rng.uniform(0.8, 1.1)
            profile *= np.exp(roughness * _smooth_noise(rng, len(phase), 7)[:, 0])
            velocity[start : start + len(phase), axis] += amplitude_deg * share * profile / profile.sum()
        if amplitude_deg < 3 and rng.random() < overshooting:  # small saccades often spring part of the way back
            back = signal.windows.hann(int(length * rng.uniform(0.6, 1)))
            turn = start + int(0.75 * length)
            back_deg = min(amplitude_deg * rng.uniform(0.1, 0.6), 0.5) * np.array([np.cos(angle), np.sin(angle)])
            velocity[turn : turn + len(back)] -= np.outer(back / back.sum(), back_deg)
        start += int(length + RATE_HZ * rng.uniform(0.07, 0.3))
    slow_deg_s = rng.uniform(2, 14) if rng.random() < 0.25 else rng.uniform(0.1, 1)
    gaze = (velocity[:count] + slow_deg_s / RATE_HZ * _smooth_noise(rng, count, 150)).cumsum(axis=0)
    if rng.random() < 0.15:
        return gaze
    wobble = [_resonate(rng, gaze[:, axis], seed) for axis, seed in enumerate([rng.integers(2**31)] * 2)]
    return np.stack(wobble, axis=1)


def as_tracked(rng: np.random.Generator, gaze: np.ndarray, rate_hz: int, noise_deg: float) -> np.ndarray:
    """Sample a trace with white and slow noise and rare spikes, through EyeLink's kind of filter or none."""
    gaze = gaze[:: RATE_HZ // rate_hz]
    noise = rng.normal(size=gaze.shape) + rng.uniform(0, 1.2) * _smooth_noise(
        rng, len(gaze), rate_hz * rng.uniform(0.001, 0.008)
    )
    noise *= noise_deg * rng.lognormal(0, 0.25, 2) * np.exp(0.25 * _smooth_noise(rng, len(gaze), rate_hz / 10))
    if rng.random() < 0.3:
        for start in rng.integers(len(gaze), size=len(gaze) // 500):
            noise[start : start + rng.choice([1, 1, 2, 3, 6, 200])] += rng.normal(size=2) * rng.lognormal(-1.7, 0.7)
    level = rng.choice(3, p=[0.4, 0.1, 0.5])
    gaze = heuristic_filter(gaze + noise, level)
    if level and rng.random() < 0.8:  # real filtered recordings are smoother than medians alone would leave them
        gaze = ndimage.gaussian_filter1d(gaze, rng.uniform(0.5, 1.3), axis=0)
    return gaze


def heuristic_filter(gaze: np.ndarray, level: int) -> np.ndarray:
    """Running medians that remove one-sample, then two-sample reversals, like the host's filter levels."""
    for width in (3, 5)[:level]:
        gaze = ndimage.median_filter(gaze, size=(width, 1), mode="nearest")
    return gaze


def _resonate(rng: np.random.Generator, position: np.ndarray, seed: int) -> np.ndarray:
    """The pupil trails and overshoots the eyeball like a damped spring, whose swing saturates in large saccades."""
    person = np.random.default_rng(seed)
    omega = 2 * np.pi * person.uniform(22, 62) * rng.lognormal(0, 0.08)
    damping, limit_deg = person.uniform(0.15, 0.7), person.lognormal(0.2, 0.8)
    spring = signal.bilinear([omega**2], [1, 2 * damping * omega, omega**2], RATE_HZ)
    limit = limit_deg * omega / RATE_HZ
    drive = (limit * np.tanh(np.diff(position, prepend=position[0]) / limit)).cumsum()
    return position + person.uniform(0.5, 1.1) * (signal.lfilter(*spring, drive) - drive)


def _smooth_noise(rng: np.random.Generator, count: int, width: float) -> np.ndarray:
    kernel = signal.windows.gaussian(int(6 * width) + 1, width)
    noise = rng.normal(size=(count + len(kernel) - 1, 2))
    return signal.fftconvolve(noise, kernel[:, None] / np.linalg.norm(kernel), mode="valid", axes=0)
