"""How likely a person is to see a flash (Henson et al. 2000), and a simulated person who answers that way."""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np

from strategies.threshold.layout import LEVELS_DB

normal_cdf = np.vectorize(lambda z: 0.5 * math.erfc(-z / math.sqrt(2)), otypes=[float])


@cache
def seeing_table() -> np.ndarray:
    """The chance that a faultless observer sees each whole level (columns), for each whole threshold (rows)."""
    return np.array([[chance_of_seeing(threshold, level) for level in LEVELS_DB] for threshold in LEVELS_DB])


def chance_of_seeing(threshold_db: float, level_db: float) -> float:
    spread_db = min(6.0, math.exp(3.27 - 0.081 * threshold_db))
    return 0.5 * math.erfc((level_db - threshold_db) / (spread_db * math.sqrt(2)))


@dataclass(frozen=True)
class Responder:
    """The default error rates are those of Kucur and Sznitman (2017)."""

    false_positive_rate: float = 0.03
    false_negative_rate: float = 0.01

    def chance(self, faultless: float | np.ndarray) -> float | np.ndarray:
        return self.false_positive_rate + (1 - self.false_positive_rate - self.false_negative_rate) * faultless

    def sees(self, threshold_db: float, level_db: float, random: np.random.Generator) -> bool:
        return bool(random.random() < self.chance(chance_of_seeing(threshold_db, level_db)))
