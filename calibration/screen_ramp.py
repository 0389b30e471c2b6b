"""The graphics card's gamma ramp. gazefield never sets it, but the luminance table holds only while it stays put."""

import numpy as np

GammaRamp = tuple[tuple[float, float, float], ...]  # red, green and blue output, from 0 to 1, at even steps

RAMP_STEPS = 9
SAME_LEVELS = 1.5  # ramps that differ by less, in 8-bit levels, differ by rounding
TINT_SHARE = 0.85  # a colour profile may lower blue a little; a night light lowers it more

LINEAR_RAMP: GammaRamp = tuple((step,) * 3 for step in np.linspace(0, 1, RAMP_STEPS).tolist())


def same_ramp(first: GammaRamp, second: GammaRamp) -> bool:
    return len(first) == len(second) and bool(np.abs(np.subtract(first, second)).max() * 255 < SAME_LEVELS)


def is_tinted(ramp: GammaRamp) -> bool:
    return bool(ramp) and ramp[-1][2] < TINT_SHARE * ramp[-1][0]
