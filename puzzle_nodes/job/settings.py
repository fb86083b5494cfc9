"""What the job must know of the machine and of the pieces."""

from dataclasses import dataclass
from pathlib import Path

from puzzle_nodes.machine.calibration import Calibration
from puzzle_nodes.machine.calibration_file import read_calibration
from puzzle_nodes.model.robot.prompt import SUPPLIES
from puzzle_nodes.model.robot.settings import Settings, setting


@dataclass(frozen=True)
class Storage(Settings):
    out: str = setting("out", "Folder for the job file, the solution and the calibration")
    calibration: str = setting("", "A saved calibration.json, or none to calibrate first")

    def saved_calibration(self) -> Calibration | None:
        return read_calibration(Path(self.calibration).expanduser()) if self.calibration else None


@dataclass(frozen=True)
class JobSettings(Settings):
    pick_z_mm: float = setting(-20.0, "Z at which the nozzle touches a piece", (-1000, 0))
    lift_mm: float = setting(10.0, "Height of travel above that", (1, 200))
    press_mm: float = setting(0.5, "How far the nozzle is pressed into its spring", (0, 5))
    nozzle_pitch_mm: float = setting(45.0, "From each nozzle to the next on its right", (10, 200))
    nozzle_radius_mm: float = setting(3.0, "Radius of the suction cup", (0.1, 50))
    camera_x_mm: float = setting(0.0, "The camera's X from the nozzle", (-500, 500))
    camera_y_mm: float = setting(35.0, "The camera's Y from the nozzle", (-500, 500))
    camera_height_mm: float = setting(300.0, "The lens's height above the pieces", (10, 5000))
    settle_s: float = setting(0.1, "Wait between a move and a shot", (0, 4))
    longest_piece_mm: float = setting(
        55.0, "Shots overlap by this, so that each piece is whole in one", (5, 500)
    )
    clearance_mm: float = setting(5.0, "Space kept between the puzzle and loose pieces", (0, 100))
    thickness_mm: float = setting(2.0, "Thickness of the pieces, until it is measured", (0.2, 8))
    feedback: bool = setting(True, "Look and correct. Without it, pieces are laid blind")
    dry_run: bool = setting(False, "Scan and solve, then just check the plan and write plan.gcode")
    use_up_camera: bool = setting(True, "Measure the held piece from below")
    use_vacuum_sensor: bool = setting(True, "Ask the sensor whether a pick took")
    tries: int = setting(8, "Picks of one piece before it is set aside", (1, 50))
    target_x_mm: float = setting(-80.0, "X of the middle of the printed target", (-1e4, 0))
    target_y_mm: float = setting(-42.0, "Y of the middle of the printed target", (-1e4, 0))
    supply: str = setting(SUPPLIES[0], "How the pieces come", choices=SUPPLIES)
    station_x_mm: float = setting(-265.0, "X at which single pieces are supplied", (-1e4, 0))
    station_y_mm: float = setting(-45.0, "Y at which single pieces are supplied", (-1e4, 0))
    expected_pieces: int = setting(
        0, "The count on the box, from which the room is foretold; 0 if unknown", (0, 200_000)
    )
    expected_pitch_mm: float = setting(19.0, "From one piece to the next, for the same", (5, 200))

    @property
    def target_mm(self) -> complex:
        return complex(self.target_x_mm, self.target_y_mm)

    @property
    def station_mm(self) -> complex:
        return complex(self.station_x_mm, self.station_y_mm)

    @property
    def camera_offset_mm(self) -> complex:
        return complex(self.camera_x_mm, self.camera_y_mm)

    @property
    def travel_z_mm(self) -> float:
        return self.pick_z_mm + self.lift_mm
