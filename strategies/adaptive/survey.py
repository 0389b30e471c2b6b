"""The map so far, what it still lacks, and whether it is sure. Places are complex numbers, counted from the fovea."""

from dataclasses import dataclass

import numpy as np

from reconstruction.default import CELLS, within_reach
from reconstruction.field_map import LOSS_THRESHOLD, SHAPE
from reconstruction.habits import Habits
from reconstruction.model import FieldModel
from reconstruction.steps import Steps
from stimuli.adaptive_protocol import AdaptiveProtocol

PRIOR_LOSS = 0.1
FINER_WITH_LOSS = 0.8  # a field with one defect is searched more finely for others
COARSER_IF_BLIND = 1.8
MAX_UNTESTED_SHARE = 0.05
MAX_DOUBT_IF_HEALTHY = 0.3
SPOT_RULED_OUT_ODDS = 0.2
EDGE_BLUR_DEG = 1.0
UNTESTED_WORTH = 0.12  # beside a variance of the probability of loss, which is at most 0.25


class Region:
    """The cells to be mapped: those of the protocol that some gaze within reach can bring onto the screen."""

    def __init__(self, protocol: AdaptiveProtocol, reach_deg: tuple[float, float]) -> None:
        self.protocol = protocol
        x_deg, y_deg = (
            min(wanted, int(1.6 * reach))
            for wanted, reach in zip((protocol.field_x_deg, protocol.field_y_deg), reach_deg, strict=True)
        )
        self.on_map = (np.abs(CELLS.real) < x_deg) & (np.abs(CELLS.imag) < y_deg)
        self.places = CELLS[self.on_map]
        self._apart_deg = [np.subtract.outer(*[np.arange(2 * half)] * 2) for half in (y_deg, x_deg)]

    def blurred(self, values: np.ndarray, width_deg: float) -> np.ndarray:
        rows, columns = (np.exp(-((apart / width_deg) ** 2) / 2) for apart in self._apart_deg)
        return (rows @ values.reshape(len(rows), -1) @ columns).ravel() / (2 * np.pi * width_deg**2)


@dataclass(frozen=True, eq=False)
class Survey:
    """Arrays have one value for each place of the region."""

    region: Region
    p_loss: np.ndarray
    p_unseen: np.ndarray  # with the natural blind spot
    variance: np.ndarray
    gap_deg: np.ndarray  # to the nearest evidence
    answered: np.ndarray
    habits: Habits
    fovea: complex = 0j
    spot_undecided: bool = False

    @classmethod
    def blank(cls, region: Region) -> "Survey":
        nothing = np.zeros(len(region.places))
        return cls(region, nothing + PRIOR_LOSS, nothing + PRIOR_LOSS, nothing, nothing + np.inf, nothing > 0, Habits())

    @classmethod
    def of(cls, model: FieldModel, region: Region) -> Steps["Survey"]:
        if not model.weights:
            return cls.blank(region)
        belief = yield from model.belief_at(region.places)
        yield
        tested = model.sites.places - model.fovea
        gap_deg = np.abs(region.places.astype(np.complex64) - tested.astype(np.complex64)[:, None]).min(axis=0)
        yield
        answered = within_reach(region.places, tested)
        yield
        spot, p_loss = model.best.spot, belief.p_loss
        in_spot = spot.covers(region.places)
        telling = in_spot * (p_loss < MAX_DOUBT_IF_HEALTHY)
        undecided = bool(not spot.found and spot.odds > SPOT_RULED_OUT_ODDS and telling.max() > 0.5)
        variance = belief.uncertainty**2 * (1 - in_spot) + 0.2 * undecided * telling**2
        p_unseen = p_loss + (1 - p_loss) * in_spot
        return cls(region, p_loss, p_unseen, variance, gap_deg, answered, model.habits, model.fovea, undecided)

    @property
    def flagged(self) -> np.ndarray:
        return self.p_loss >= LOSS_THRESHOLD

    @property
    def expected_error(self) -> float:
        """One minus the balanced accuracy that the model expects of its map; 0 for a field that is surely whole."""
        p_loss, flagged = self.p_loss, self.flagged
        if p_loss.max() < MAX_DOUBT_IF_HEALTHY:
            return 0.0
        # Far from any defect each cell keeps a trace of doubt, which the search for gaps looks after.
        overlooked = np.maximum(p_loss[~flagged] - 0.05, 0).sum() / max(p_loss.sum(), 1)
        overstated = np.maximum(0.95 - p_loss[flagged], 0).sum() / max((1 - p_loss).sum(), 1)
        return float(overlooked + overstated) / 2

    @property
    def untested_share(self) -> float:
        return float(self._untested(self.gap_deg).mean())

    @property
    def sure(self) -> bool:
        return self.untested_share <= MAX_UNTESTED_SHARE and self.expected_error < self.region.protocol.max_error

    def worth(self, pending: list[complex]) -> np.ndarray:
        """How much a jump to each place would teach, after those that the model has not yet taken in."""
        region = self.region
        nearest_deg = np.abs(region.places - np.array([np.inf, *pending])[:, None]).min(axis=0)
        at_edges = region.blurred(self.variance, EDGE_BLUR_DEG) * -np.expm1(-((nearest_deg / 3) ** 2))
        untested = self._untested(np.minimum(self.gap_deg, nearest_deg))
        return at_edges + 2 * UNTESTED_WORTH * region.blurred(untested, region.protocol.smallest_defect_deg / 3.5)

    def as_map(self) -> np.ndarray:
        p_loss = np.full(SHAPE, np.nan)
        p_loss[self.region.on_map] = np.where(self.answered, self.p_loss, np.nan)
        return p_loss

    def _untested(self, gap_deg: np.ndarray) -> np.ndarray:
        allowed_deg = self.region.protocol.smallest_defect_deg / 2 * (FINER_WITH_LOSS if self.flagged.any() else 1)
        return gap_deg > allowed_deg * np.where(self.p_unseen > 0.9, COARSER_IF_BLIND, 1)
