# A LumenPnP v4 with its own firmware and both its nozzles. Work on a copy.
#
# It needs two changes, which docs/lumenpnp.md describes: a raised table, and the top camera moved
# up until it sees whole pieces. This file has never run on the real machine.
#
# Places are in millimetres from the far right corner with Z at its top. So they are the
# controller's coordinates less 433, 487 and 63.

/**/motion:
  ros__parameters:
    port: /dev/ttyACM0  # better, its path in /dev/serial/by-id/
    baud: 115200
    dialect: marlin
    axes: XYZA
    min_x_mm: 0.0
    max_x_mm: 433.0
    min_y_mm: 0.0
    max_y_mm: 487.0
    min_z_mm: 0.0
    max_z_mm: 63.0
    # The nozzles are level here. Any higher, the right one comes down.
    safe_z_mm: -31.5
    limit_turn_deg: 180.0
    speed_mm_s: 250.0
    # G28 homes X and Y before Z, so a nozzle that was left on the table is lifted first.
    home: |
      G91
      G1 Z10 F3000
      G90
      G28
    setup: |
      M204 T2000                ; acceleration
      M150 P255 R255 U255 B255  ; both rings of light
      M260 A112 B1 S1           ; the multiplexer, to the left pressure sensor
      M260 A109                 ; which is to measure again and again
      M260 B48
      M260 B27
      M260 S1
      M260 A112 B2 S1           ; and the same for the right one
      M260 A109
      M260 B48
      M260 B27
      M260 S1
    valve_on: |
      M106 P1 S255  ; the valve
      M106 P0 S255  ; the pump
    valve_off: |
      M107 P1
      M107 P0
    valve_s: 0.5  # the pump starts at each pick
    # The pressure is a signed number in three registers.
    sensor_query: |
      M260 A112 B1 S1
      M260 A109 B6 S1
      M261 A109 B1 S1
      M260 A109 B7 S1
      M261 A109 B1 S1
      M260 A109 B8 S1
      M261 A109 B1 S1
    sensor_reply: 'data:(\w\w)\b.*data:(\w\w)\b.*data:(\w\w)\b'
    sensor_hex: true
    # These differ with each machine and tip. `puzzle machine` teaches them.
    open_reading: -1700000.0
    sealed_reading: -3600000.0
    # The right nozzle goes down as Z goes up, and turns on B.
    nozzles: 2
    axes_2: -ZB
    valve_on_2: |
      M106 P3 S255
      M106 P2 S255
    valve_off_2: |
      M107 P3
      M107 P2
    sensor_query_2: |
      M260 A112 B2 S1
      M260 A109 B6 S1
      M261 A109 B1 S1
      M260 A109 B7 S1
      M261 A109 B1 S1
      M260 A109 B8 S1
      M261 A109 B1 S1
    open_reading_2: -1700000.0
    sealed_reading_2: -3600000.0

# The rings of light come on after the cameras open, so the exposures cannot be left to them.
/**/camera:
  ros__parameters:
    source: /dev/video0  # better, its path in /dev/v4l/by-id/
    width: 1920
    height: 1080
    quarter_turns: 2
    focal_px: 2400.0  # 1920 times camera_height_mm, over the width of table that it sees
    exposure: 100.0
    white_balance: 4000.0

/**/up_camera:
  ros__parameters:
    source: /dev/video2
    width: 1920
    height: 1080
    quarter_turns: 0  # calibration says so if either camera's is wrong
    focal_px: 1900.0  # 1920 times distance_mm, over the width that it sees there
    distance_mm: 70.0
    exposure: 80.0
    white_balance: 4000.0
    # Where the left nozzle is over it in one revision. Calibration looks for it from here.
    x_mm: -192.5
    y_mm: -274.6

/**/job:
  ros__parameters:
    out: out/lumenpnp
    use_up_camera: true
    use_vacuum_sensor: true
    supply: spread
    # `puzzle machine` teaches these three.
    pick_z_mm: -58.0
    lift_mm: 10.0
    calibration: ""
    camera_x_mm: 23.5
    camera_y_mm: 65.2
    camera_height_mm: 300.0
    nozzle_pitch_mm: 47.7
    nozzle_radius_mm: 3.0  # about that of the N40 tip; the N75 is too wide for some pieces
    settle_s: 0.2
    longest_piece_mm: 55.0
    target_x_mm: -80.0
    target_y_mm: -42.0

# Its likeness, for `puzzle simulate --config` and for `--simulate`.
/**/simulator:
  ros__parameters:
    board: lumenpnp
    travel_x_mm: 433.0
    travel_y_mm: 487.0
    nozzle_pitch_mm: 47.7
    nozzle_step_mm: 0.9
    contact_z_mm: -58.0
    camera_x_mm: 23.5
    camera_y_mm: 65.2
    up_camera_x_mm: -192.5
    up_camera_y_mm: -274.6
    up_camera_distance_mm: 70.0
    up_camera_width: 1920
    up_camera_height: 1080
    up_camera_focal_px: 1900.0
