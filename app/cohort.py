"""A simulated cohort: participants who each sit one exam for each scotoma."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from app.exam.launch import simulate_exam
from app.exam.plan import find_rig
from app.exam.request import ExamRequest
from reconstruction.batch import Progress, on_all_cores
from sessions.hdf5 import read_info
from stimuli.protocol import load_protocol
from stimuli.scotomas import load_mask
from userfiles.errors import UserError
from userfiles.output import file_name_part

SHAPING = ("eye", "age_years", "trials", "observer", "calibration_error_deg")


def plan_cohort(common: ExamRequest, participants: int, scotomas: Sequence[str]) -> list[ExamRequest]:
    """The exams, in the folder `common.out`. None depends on which other participants or scotomas are asked for."""
    settings = (
        load_protocol(common.protocol),
        find_rig(common.rig, common.tracker),
        [getattr(common, name) for name in SHAPING],
    )
    labels = {"cohort": hashlib.sha256(repr(settings).encode()).hexdigest()[:16]}  # tells its sessions from others
    for scotoma in scotomas:  # a mistake is told once, and not for each participant
        load_mask(scotoma, seed=0)
    names = [file_name_part(Path(scotoma).stem.lower()) for scotoma in scotomas]
    if len(set(names)) < len(names):
        raise UserError(f"Two scotomas would share a file name ({', '.join(names)}). Give each once, or rename a file.")
    seed = common.seed or 0
    return [
        replace(
            common,
            out=common.out / f"sim{seed}-{number:03d}_{name}.h5",
            subject=f"sim{seed}-{number:03d}",
            scotoma=scotoma,
            labels=labels,
            observer_seed=_seed_from(seed, number),
            seed=_seed_from(seed, number, *name.encode()),
        )
        for number in range(1, participants + 1)
        for scotoma, name in zip(scotomas, names, strict=True)
    ]


def simulate_cohort(requests: Sequence[ExamRequest], jobs: int | None, progress: Progress) -> int:
    """Simulate the exams that are not there yet, and return their number."""
    missing = [request for request in requests if not _is_done(request)]
    for outcome in progress(on_all_cores(simulate_exam, missing, jobs), "Simulating", len(missing)):
        if outcome.value is None:
            raise UserError(str(outcome.error).removeprefix(f"{outcome.item}: "))
        if not outcome.value.complete:
            raise UserError(
                f"{outcome.value.summary()} {outcome.value.fault} Delete it, and repeat the command to go on."
            )
    return len(missing)


def _is_done(request: ExamRequest) -> bool:
    if not request.out.exists():
        return False
    info = read_info(request.out)
    if not info.complete or (info.seed, info.labels.get("cohort")) != (request.seed, request.labels["cohort"]):
        raise UserError(
            f"{request.out} already exists, but is unfinished or of a cohort with other options. "
            "Delete it, or choose another --out."
        )
    return True


def _seed_from(*numbers: int) -> int:
    return int(np.random.default_rng(numbers).integers(2**31))
