# A real machine, for `puzzle machine`, `puzzle run` and robot.launch.py. Work on a copy.
# docs/hardware.md explains it, and docs/graph.md lists every parameter.
#
# Places are in millimetres from the machine's upper right corner with Z at its top, so all are
# negative. X runs to the right, Y away from you and Z up.

/**/motion:
  ros__parameters:
    # Take a path from /dev/serial/by-id/, for the numbers of /dev/ttyACM* can swap.
    port: /dev/ttyACM0
    baud: 115200
    dialect: grblhal  # or fluidnc, marlin or klipper; config/firmware/ has a sample for each
    axes: XYZA        # the last turns the nozzle; on Marlin it may be E
    # Each axis's range, in the controller's own coordinates. If both ends are 0, it is asked.
    min_x_mm: 0.0
    max_x_mm: 0.0
    min_y_mm: 0.0
    max_y_mm: 0.0
    min_z_mm: 0.0
    max_z_mm: 0.0
    safe_z_mm: 0.0         # the head never rises above this; 0 for as high as it goes
    limit_turn_deg: 180.0  # how far the hose may twist each way
    speed_mm_s: 0.0        # 0 moves as fast as the controller allows
    # Empty commands are the dialect's, which docs/firmware.md lists. For several lines, write |
    # and put them below it, as config/lumenpnp.yaml does.
    home: ""
    setup: ""
    valve_on: ""
    valve_off: ""
    sensor: ""
    feeder_on: ""
    feeder_off: ""
    valve_s: 0.15  # for the vacuum to build up or to vent
    nozzles: 1     # up to 4, with an upward camera; docs/firmware.md describes the others

# The camera on the head. Its picture must have X to the right and Y to the top.
/**/camera:
  ros__parameters:
    # A path from /dev/v4l/by-id/, or topic:/image_raw, or folder:/some/folder
    source: /dev/video0
    width: 1920
    height: 1080
    quarter_turns: 0
    # The width in pixels, times camera_height_mm, over the width of table that it sees.
    # Within a fifth will do, for calibration finds the rest.
    focal_px: 2400.0
    # -1 lets the camera find each as it opens, and then locks it. Fixed values are better.
    exposure: -1.0
    focus: -1.0
    white_balance: -1.0

# The camera that looks up, if use_up_camera is true. X is to the right, and Y to the bottom.
/**/up_camera:
  ros__parameters:
    source: /dev/video2
    width: 640
    height: 480
    quarter_turns: 0
    focal_px: 1200.0    # the width in pixels, times distance_mm, over the width that it sees there
    distance_mm: 100.0  # from its lens up to a piece that is being carried
    x_mm: -175.0        # about where the nozzle is over it; calibration looks from here
    y_mm: -40.0

/**/job:
  ros__parameters:
    out: out/robot
    use_up_camera: false
    use_vacuum_sensor: false
    supply: spread  # or batches, hand or feeder
    # `puzzle machine` teaches these three.
    pick_z_mm: -20.0
    lift_mm: 10.0
    calibration: ""
    # The head camera's lens from the nozzle, to 5 mm, and above the pieces.
    camera_x_mm: 0.0
    camera_y_mm: 35.0
    camera_height_mm: 300.0
    nozzle_radius_mm: 3.0
    nozzle_pitch_mm: 45.0   # from each nozzle to the next on its right, to 5 mm
    press_mm: 0.5           # into the nozzle's spring; 0 if it has none
    settle_s: 0.1           # raise it if the head is still shaking when a shot is taken
    longest_piece_mm: 55.0  # from tip to tip, with some to spare
    # The middle of the printed target, to 15 mm.
    target_x_mm: -80.0
    target_y_mm: -42.0
    # Where single pieces come, for a supply by hand or feeder.
    station_x_mm: -265.0
    station_y_mm: -45.0
