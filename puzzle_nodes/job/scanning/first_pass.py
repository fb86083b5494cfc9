"""Photograph all the pieces, or those that an interrupted job had not got to."""

from dataclasses import replace

from puzzle_nodes.job.calibration.survey import Survey
from puzzle_nodes.job.planning.room import fixtures, station
from puzzle_nodes.job.planning.site import largest_bare
from puzzle_nodes.job.rig.rig import Rig
from puzzle_nodes.job.rig.scan import stops_over
from puzzle_nodes.job.scanning.supply import Supply
from puzzle_nodes.job.state.job_file import JobFile
from puzzle_nodes.job.state.job_state import Sighted, Stage
from puzzle_nodes.model.progress import Progress
from puzzle_nodes.model.puzzle.piece import Piece, as_pieces

_ROW_OF_LOADS_MM = 3000.0


def first_pass(
    rig: Rig, supply: Supply | None, survey: Survey, file: JobFile, progress: Progress
) -> list[Piece]:
    """Return the catalogue. The job file holds each shot's pieces, and in the end just those."""
    stored = file.shots()
    rig.eyes.reload(stored)
    if file.state.stage != Stage.SCANNING:
        rig.eyes.finish(len(stored))
        return as_pieces(stored[0].pieces)
    shots = (
        _scan_loads(rig, supply, survey, file, stored, progress)
        if supply
        else _scan_table(rig, file, len(stored), progress)
    )
    pieces = rig.eyes.finish(shots) if shots else []
    if pieces:
        merged = Sighted(0j, [piece.seen for piece in pieces])
        file.save(replace(file.state, stage=Stage.SCANNED), shots=(0, [merged]))
    return pieces


def _scan_table(rig: Rig, file: JobFile, stored: int, progress: Progress) -> int:
    if not stored:
        file.save(replace(file.state, stops=stops_over(rig, rig.reach)))
    stops = file.state.stops
    for sequence in range(stored, len(stops)):
        rig.eyes.shoot(sequence, rig.aim(stops[sequence]))
        sighted = rig.eyes.sighted(stored, 0)
        file.save(shots=(stored, sighted))
        stored += len(sighted)
        progress("Scanning", sequence + 1, len(stops))
    return len(stops)


def _scan_loads(
    rig: Rig,
    supply: Supply,
    survey: Survey,
    file: JobFile,
    stored: list[Sighted],
    progress: Progress,
) -> int:
    """The catalogue tells pieces apart by their places, so it gets each load beside the last."""
    settings, shots, load = rig.settings, len(stored), file.state.loads
    batches = settings.supply == "batches"
    area = largest_bare(fixtures(rig), rig.workspace) if batches else station(settings)
    step = area.grown(settings.clearance_mm).size
    if load is None:
        supply.begin_pass(area, "Every piece has to be photographed before any is laid.")
        file.save(replace(file.state, loads=(load := 0)))
    else:
        supply.take_back_unknown(
            area, [p for shot in stored[file.state.last_load :] for p in shot.pieces]
        )

    def so_far() -> str:
        return f"{'Batches' if batches else 'Pieces'} photographed so far: {file.state.loads:,}."

    for _ in supply.loads(area, so_far):
        if not load and survey.begun:
            survey.add_loose(area)
            file.save(replace(file.state, calibration=rig.calibration))
        row, column = divmod(load, max(1, int(_ROW_OF_LOADS_MM / step.real)))
        stops, load = stops_over(rig, area), load + 1
        for done, stop in enumerate(stops):
            view = rig.aim(stop).shifted(-complex(column * step.real, row * step.imag))
            rig.eyes.shoot(shots + done, view)
            count = (
                (done + 1, len(stops)) if batches else (load, max(load, settings.expected_pieces))
            )
            progress("Scanning", *count)
        state = replace(file.state, loads=load, last_load=shots)
        file.save(state, shots=(shots, rig.eyes.sighted(shots, len(stops))))
        shots += len(stops)
    return shots
