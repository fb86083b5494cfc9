"""The simulated machine. These are chosen figures for a hobby gantry, not measurements."""

import math
from dataclasses import dataclass, fields, replace

from puzzle_nodes.model.robot.head import DIALECTS, MOST_NOZZLES
from puzzle_nodes.model.robot.prompt import SUPPLIES
from puzzle_nodes.model.robot.settings import Settings, setting

LUMENPNP = "lumenpnp"
SCATTERS = APART, TIPPED = "apart", "tipped"

MOST_TRAVEL_MM = 10_000
TRAVEL_FORM = rf"(\d{{1,4}}|{MOST_TRAVEL_MM}) ?[xX*] ?(\d{{1,4}}|{MOST_TRAVEL_MM})"
TRAVEL_IN_WORDS = f"like 600x600, in whole millimetres up to {MOST_TRAVEL_MM} each way"


@dataclass(frozen=True)
class SimSettings(Settings):
    supply: str = setting(SUPPLIES[0], "How the pieces come", choices=SUPPLIES)
    scatter: str = setting(APART, "How spread pieces lie", choices=SCATTERS)
    touching_share: float = setting(0.1, "Share of tipped pieces that touch another", (0, 0.4))
    overlapping_share: float = setting(0.1, "Share that lie on or under another", (0, 0.4))
    face_down_share: float = setting(0.5, "Share that lie face down", (0, 1))
    travel_x_mm: float = setting(
        0.0, "Travel of X; 0 for as much as the job takes", (0, MOST_TRAVEL_MM)
    )
    travel_y_mm: float = setting(
        0.0, "Travel of Y; 0 for as much as the job takes", (0, MOST_TRAVEL_MM)
    )
    dialect: str = setting(DIALECTS[0], "The controller's firmware", choices=DIALECTS)
    boot_s: float = setting(0.0, "Wall time until the controller's banner", (0, 60))
    pace: float = setting(0.0, "Simulated seconds a second; 0 for as many as can be", (0, 1e4))
    table_per_piece_mm2: float = setting(
        1100.0, "Table that each scattered piece takes", (900, 1e4)
    )
    xy_speed_mm_s: float = setting(500.0, "Top speed across the table", (1, 1e4))
    xy_acceleration_mm_s2: float = setting(2000.0, "Acceleration across the table", (1, 1e5))
    z_speed_mm_s: float = setting(100.0, "Speed of the lift", (1, 1e4))
    turn_speed_deg_s: float = setting(360.0, "Speed of the nozzle's turn", (1, 1e4))
    wiggle_s: float = setting(0.6, "Time that a wiggle takes", (0, 10))
    contact_z_mm: float = setting(-20.0, "Z at which the nozzle touches a piece", (-1000, -5))
    nozzle_radius_mm: float = setting(3.0, "Radius of the suction cup", (0.1, 50))
    nozzles: int = setting(1, "How many nozzles the head has", (1, MOST_NOZZLES))
    nozzle_pitch_mm: float = setting(45.0, "From each nozzle to the next on its right", (10, 200))
    nozzle_step_mm: float = setting(0.0, "How much higher the further ones' tips are", (-5, 5))
    spring_mm: float = setting(3.5, "How far a nozzle's spring gives", (0, 20))
    motor_width_mm: float = setting(20.0, "Of the motor above each nozzle; 0 for none", (0, 100))
    belt_period_mm: float = setting(40.0, "Travel for one turn of a belt's pulley", (5, 500))
    table_grey: float = setting(45.0, "Grey level of the table under blank pieces", (0, 255))
    light_period_h: float = setting(8.0, "Time in which the light sinks and returns", (0.01, 1e3))
    attend_s: float = setting(15.0, "Time until the attendant turns to a prompt", (0, 1e4))
    handle_s: float = setting(2.0, "Time that the attendant takes over a piece", (0, 100))
    thickness_mm: float = setting(2.0, "Thickness of the pieces", (0.5, 4))
    bevel_mm: float = setting(0.3, "Width of the rounded edge of their faces", (0, 1))
    drop_in_mm: float = setting(0.3, "Largest shift with which a piece still drops in", (0, 2))
    drop_in_deg: float = setting(1.0, "Largest turn with which a piece still drops in", (0, 5))
    wiggle_in_mm: float = setting(0.8, "Largest such shift with a wiggle", (0, 2))
    overlap_in_mm: float = setting(0.3, "Deepest overlap from which a piece drops in", (0, 2))
    wiggle_overlap_mm: float = setting(0.55, "Deepest such overlap with a wiggle", (0, 2))
    pushes: bool = setting(True, "A piece that drops in may push its neighbours as far")
    camera_x_mm: float = setting(0.0, "The camera's X from the nozzle", (-500, 500))
    camera_y_mm: float = setting(35.0, "The camera's Y from the nozzle", (-500, 500))
    camera_height_mm: float = setting(300.0, "The lens's height above the pieces", (10, 5000))
    camera_width: int = setting(1920, "Pixels across", (16, 8192))
    camera_height: int = setting(1080, "Pixels down", (16, 8192))
    camera_focal_px: float = setting(2400.0, "Focal length", (10, 1e5))
    exposure_s: float = setting(0.033, "Time that a picture takes", (0, 10))
    stale_frames: int = setting(3, "Old frames that a camera has in its buffers", (0, 30))
    board: str = setting(
        "plain", "Its wiring, of which the LumenPnP's has Marlin", choices=("plain", LUMENPNP)
    )
    up_camera_x_mm: float = setting(0.0, "X of the upward camera; 0 for where it suits", (-1e4, 0))
    up_camera_y_mm: float = setting(0.0, "Y of the upward camera; 0 for where it suits", (-1e4, 0))
    up_camera_distance_mm: float = setting(100.0, "From its lens up to its focus", (10, 5000))
    up_camera_width: int = setting(640, "Its pixels across", (16, 8192))
    up_camera_height: int = setting(480, "Its pixels down", (16, 8192))
    up_camera_focal_px: float = setting(1200.0, "Its focal length", (10, 1e5))

    def travel_s(self, distance_mm: float, speed_mm_s: float = math.inf) -> float:
        """Return how long a move across the table takes, from rest to rest."""
        speed, acceleration = min(speed_mm_s, self.xy_speed_mm_s), self.xy_acceleration_mm_s2
        if distance_mm < speed**2 / acceleration:
            return 2 * math.sqrt(distance_mm / acceleration)
        return distance_mm / speed + speed / acceleration


@dataclass(frozen=True)
class Faults(Settings):
    """The robot's side learns of these only through images, the serial line and the sensor."""

    faults: float = setting(1.0, "Multiplies all the faults below", (0, 10))
    axis_scale_error: float = setting(0.001, "Of X and of Y, as a share", (0, 0.02))
    skew_deg: float = setting(0.1, "Between X and Y", (0, 2))
    backlash_mm: float = setting(0.15, "Of X and of Y", (0, 2))
    bow_mm: float = setting(0.3, "By which X and Y are bent, in the middle", (0, 3))
    belt_error_mm: float = setting(0.1, "Amplitude of each belt's periodic error", (0, 1))
    z_lean_deg: float = setting(0.3, "Of each nozzle's lift", (0, 3))
    level_error_mm: float = setting(1.0, "From the table's lowest corner to its highest", (0, 5))
    nozzle_length_mm: float = setting(0.2, "Most that one differs from the first", (0, 2))
    thickness_error_mm: float = setting(0.1, "Most that a piece is thicker or thinner", (0, 0.4))
    warp_mm: float = setting(0.2, "Most that the ends of a piece curl up", (0, 1))
    runout_mm: float = setting(0.2, "From the nozzle's axis to the middle of its tip", (0, 2))
    homing_scatter_mm: float = setting(0.1, "Sigma of the origin", (0, 2))
    slip_mm: float = setting(0.25, "Sigma of a piece's shift on pick-up, each way", (0, 3))
    slip_deg: float = setting(0.7, "Sigma of its turn", (0, 10))
    failed_picks: float = setting(0.01, "Share of the picks that take nothing", (0, 1))
    dropped_pieces: float = setting(0.002, "Share of the picks that end on the way", (0, 1))
    sticking_pieces: float = setting(0.0, "Share of the releases that do not let go", (0, 1))
    sensor_errors: float = setting(0.002, "Share of wrong readings of the vacuum", (0, 1))
    line_noise: float = setting(0.0, "Share of the serial messages with a spoilt byte", (0, 0.2))
    nudge_mm: float = setting(0.05, "Sigma of the shift of a seated piece's neighbours", (0, 1))
    mount_error_mm: float = setting(1.0, "Most that a camera is off its place", (0, 10))
    mount_error_deg: float = setting(0.5, "Most that a camera is turned or leans", (0, 5))
    distortion: float = setting(0.05, "Barrel distortion of the lenses, as -k1", (0, 0.5))
    lens_error: float = setting(0.005, "Of the focal length and the centre, as a share", (0, 0.05))
    lens_ripple_px: float = setting(0.15, "Size of the distortion that no model holds", (0, 2))
    shadow: float = setting(0.4, "Share of the light that a cast shadow takes", (0, 0.7))
    gloss: float = setting(30.0, "Grey levels that the lamp's highlight adds to a face", (0, 120))
    texture: float = setting(4.0, "Sigma of the table's pattern, in grey levels", (0, 20))
    light_drift: float = setting(0.2, "Share of the light that is lost at its lowest", (0, 0.5))
    double_feeds: float = setting(0.01, "Share of the feeds that bring two pieces", (0, 1))
    empty_feeds: float = setting(0.01, "Share of the feeds that bring none", (0, 1))

    def scaled(self) -> "Faults":
        """Return the faults with their multiplier applied, as far as their ranges allow."""
        values = {
            entry.name: min(getattr(self, entry.name) * self.faults, entry.metadata["within"][1])
            for entry in fields(self)
        }
        return replace(self, **values | {"faults": 1.0})
