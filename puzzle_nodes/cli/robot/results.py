"""Where a command's job puts what it has to tell."""

from pathlib import Path

from puzzle_nodes.cli.terminal import say
from puzzle_nodes.job.watcher import PLAN_GCODE, Watcher
from puzzle_nodes.machine.calibration_file import write_calibration
from puzzle_nodes.model.files.saving import save
from puzzle_nodes.report.solution import write_solution


def saving_to(folder: Path) -> Watcher:
    return Watcher(
        solved=lambda pieces, layout: write_solution(pieces, layout, folder),
        calibrated=lambda calibration: write_calibration(calibration, folder),
        rehearsed=lambda gcode: save(folder / PLAN_GCODE, gcode.encode()),
        told=say,
    )
