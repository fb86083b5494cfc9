"""Each ordinary trouble of a real table by itself, and then all at once, on 24 pieces."""

from typing import Any

from benchmarks.robot import Job, simulate
from puzzle_nodes.model.errors import PuzzleError
from puzzle_nodes.model.progress import no_progress
from puzzle_nodes.sim import MADE_UP
from puzzle_nodes.sim.puzzles.stock import load_stock
from puzzle_nodes.sim.settings import TIPPED

PIECES = 24

PLAIN_MACHINE = dict.fromkeys(
    (
        "motor_width_mm", "bevel_mm", "bow_mm", "belt_error_mm", "z_lean_deg", "level_error_mm",
        "thickness_error_mm", "warp_mm", "lens_ripple_px", "shadow", "gloss", "texture",
        "light_drift",
    ),
    0.0,
)  # fmt: skip
"""It has only the faults of its axes' steps, its cameras' mounts and its grip."""

_TOUCHING = {"scatter": TIPPED, "overlapping_share": 0.0, "face_down_share": 0.0}

CONDITIONS: dict[str, dict[str, Any]] = {
    "the nozzle's motor in view": {"motor_width_mm": 20.0},
    "belt error, period 40 mm": {"belt_error_mm": 0.1},
    "belt error, period 32 mm": {"belt_error_mm": 0.1, "belt_period_mm": 32.0},
    "bowed axes and a leaning lift": {"bow_mm": 0.3, "z_lean_deg": 0.3},
    "a table 1 mm out of level": {"level_error_mm": 1.0},
    "warped, unequal, bevelled pieces": {
        "thickness_error_mm": 0.1,
        "warp_mm": 0.2,
        "bevel_mm": 0.3,
    },
    "a lens that no model holds": {"lens_ripple_px": 0.15},
    "cast shadows, printed pieces": {"shadow": 0.4, "printed": True},
    "gloss and texture, printed pieces": {"gloss": 30.0, "texture": 4.0, "printed": True},
    "drifting light, printed pieces": {"light_drift": 0.2, "light_period_h": 0.1, "printed": True},
    "tight seating, no upward camera": {
        "drop_in_mm": 0.15,
        "pushes": False,
        "use_up_camera": False,
        "use_vacuum_sensor": False,
    },
    "one touching pair": _TOUCHING | {"touching_share": 2 / PIECES},
    "four touching pairs": _TOUCHING | {"touching_share": 8 / PIECES},
    "a lighter table": {"table_grey": 95.0},
}


def run() -> None:
    for name, settings in CONDITIONS.items():
        print(f"{name}: {_result(PLAIN_MACHINE | settings)}", flush=True)
    for printed in (False, True):
        print(f"all, {'printed' if printed else 'blank'}: {_result({'printed': printed})}")


def job_with(printed: bool = False, seed: int = 0, **settings: Any) -> Job:
    return simulate(load_stock(str(PIECES), seed, no_progress, MADE_UP * printed), seed, **settings)


def _result(settings: dict[str, Any]) -> str:
    try:
        return str(job_with(**settings))
    except PuzzleError as error:
        return f"refused: {error}"
