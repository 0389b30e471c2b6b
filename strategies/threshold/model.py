"""All that the strategies learn from measured fields, and its file: a NumPy archive of plain arrays."""

import zipfile
import zlib
from dataclasses import dataclass, fields, replace
from functools import cache
from pathlib import Path

import numpy as np

from strategies.threshold.fields import Fields, joined, roughened
from strategies.threshold.layout import POINTS, SEEING
from strategies.threshold.norms import PROBABILITY_LEVELS, Norms
from strategies.threshold.prior import Prior, fit_prior
from strategies.threshold.sors import Sors, train_sors
from userfiles.errors import UserError
from userfiles.output import new_file
from userfiles.text import require_file

SHIPPED_MODEL = Path(__file__).parent / "models" / "24-2.npz"
FORMAT_VERSION = 1
MAX_MODEL_BYTES = 20_000_000
MIN_PATIENTS = 50
PARTS = {"norms": Norms, "prior": Prior, "sors": Sors}


@dataclass(frozen=True, eq=False)
class Model:
    norms: Norms
    prior: Prior
    sors: Sors

    def save(self, path: Path) -> None:
        """Sessions name their model's file, so it is never replaced."""
        arrays = {f"{part}.{name}": array for part in PARTS for name, array in vars(getattr(self, part)).items()}
        with new_file(path) as temporary, temporary.open("wb") as file:
            np.savez_compressed(file, format_version=FORMAT_VERSION, **arrays)


def fit_model(patients: Fields, norms: Norms, *, healthy: Fields | None = None, smooth: bool, seed: int = 0) -> Model:
    """Set `smooth` if the patients' fields are means or fits over several tests, and not single tests."""
    random = np.random.default_rng(seed)
    others = [healthy] if healthy else []
    single_tests = replace(patients, sensitivity_db=roughened(patients.sensitivity_db, random)) if smooth else patients
    # The prior needs no roughening: `joint` adds each point's own scatter to it.
    prior = fit_prior(joined([patients, *others]), norms, random)
    return Model(norms, prior, train_sors(joined([single_tests, *others]).sensitivity_db[:, SEEING]))


@cache
def shipped_model() -> Model:
    return load_model(SHIPPED_MODEL)


def load_model(path: Path) -> Model:
    require_file(path, MAX_MODEL_BYTES)
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_MODEL_BYTES:
                raise ValueError("it is too large")
        with np.load(path, allow_pickle=False) as arrays:
            if arrays["format_version"] != FORMAT_VERSION:
                raise ValueError("another release wrote it")
            norms, prior, sors = (
                kind(*(arrays[f"{part}.{field.name}"] for field in fields(kind))) for part, kind in PARTS.items()
            )
        _check(model := Model(norms, prior, sors))
    except (
        ValueError,
        KeyError,
        TypeError,
        EOFError,
        MemoryError,
        RuntimeError,
        zipfile.BadZipFile,
        zlib.error,
    ) as error:
        raise UserError(
            f"{path}: this is not a threshold model ({error}). Make one with `gazefield fit-thresholds`."
        ) from None
    return model


def _check(model: Model) -> None:
    """The compiled code trusts these shapes."""
    seeing, levels, components = len(SEEING), len(PROBABILITY_LEVELS), len(model.prior.weights)
    shapes = {
        "norms": [(POINTS,), (POINTS,), (seeing,), (levels, seeing), (levels, seeing), (levels,), (levels,)],
        "prior": [(components,), (components, seeing), (components, seeing, seeing)],
        "sors": [(seeing, seeing), (seeing,)],
    }
    for part, expected in shapes.items():
        for (name, array), shape in zip(vars(getattr(model, part)).items(), expected, strict=True):
            if array.shape != shape or not np.isfinite(array).all():
                raise ValueError(f"'{part}.{name}' is damaged")
    diagonals = np.einsum("kii->ki", model.prior.roots)
    if min(model.prior.weights.min(), diagonals.min()) <= 0 or sorted(model.sors.order) != list(range(seeing)):
        raise ValueError("its values are damaged")
