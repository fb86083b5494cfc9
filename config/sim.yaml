# Parameters of the simulated graph. To change some, put just those in a file of your own and
# pass it as params_file:=FILE. docs/graph.md describes each one.

/**/simulator:
  ros__parameters:
    # Chosen figures for a hobby gantry, not measurements.
    table_per_piece_mm2: 1100.0
    xy_speed_mm_s: 500.0
    xy_acceleration_mm_s2: 2000.0
    z_speed_mm_s: 100.0
    turn_speed_deg_s: 360.0
    wiggle_s: 0.6
    contact_z_mm: -20.0
    nozzle_radius_mm: 3.0
    nozzle_pitch_mm: 45.0
    nozzle_step_mm: 0.0
    spring_mm: 3.5
    motor_width_mm: 20.0
    belt_period_mm: 40.0
    table_grey: 45.0
    light_period_h: 8.0
    attend_s: 15.0
    handle_s: 2.0
    thickness_mm: 2.0
    bevel_mm: 0.3
    drop_in_mm: 0.3
    drop_in_deg: 1.0
    wiggle_in_mm: 0.8
    overlap_in_mm: 0.3
    wiggle_overlap_mm: 0.55
    camera_x_mm: 0.0
    camera_y_mm: 35.0
    camera_height_mm: 300.0
    camera_width: 1920
    camera_height: 1080
    camera_focal_px: 2400.0  # 8 pixels a millimetre
    exposure_s: 0.033
    up_camera_distance_mm: 100.0
    up_camera_width: 640
    up_camera_height: 480
    up_camera_focal_px: 1200.0  # 12 pixels a millimetre
    stale_frames: 3

    # Its faults, all of which `faults` multiplies.
    faults: 1.0
    axis_scale_error: 0.001
    skew_deg: 0.1
    backlash_mm: 0.15
    bow_mm: 0.3
    belt_error_mm: 0.1
    z_lean_deg: 0.3
    level_error_mm: 1.0
    nozzle_length_mm: 0.2
    thickness_error_mm: 0.1
    warp_mm: 0.2
    runout_mm: 0.2
    homing_scatter_mm: 0.1
    slip_mm: 0.25
    slip_deg: 0.7
    failed_picks: 0.01
    dropped_pieces: 0.002
    sticking_pieces: 0.0
    sensor_errors: 0.002
    nudge_mm: 0.05
    mount_error_mm: 1.0
    mount_error_deg: 0.5
    distortion: 0.05
    lens_error: 0.005
    lens_ripple_px: 0.15
    shadow: 0.4
    gloss: 30.0
    texture: 4.0
    light_drift: 0.2
    double_feeds: 0.01
    empty_feeds: 0.01

/**/motion:
  ros__parameters:
    port_wait_s: 3600.0  # the simulator opens its port once it has laid out the pieces
    travel_margin_mm: 2.0
    valve_s: 0.15
    feed_s: 0.5

# The simulator builds a machine to suit the pieces. Zeros ask it where it put this camera.
/**/up_camera:
  ros__parameters:
    x_mm: 0.0
    y_mm: 0.0

# What the robot believes about itself.
/**/job:
  ros__parameters:
    pick_z_mm: -20.0
    lift_mm: 10.0
    press_mm: 0.5
    nozzle_pitch_mm: 45.0
    nozzle_radius_mm: 3.0
    camera_x_mm: 0.0
    camera_y_mm: 35.0
    camera_height_mm: 300.0
    settle_s: 0.1
    longest_piece_mm: 55.0
    clearance_mm: 5.0
    thickness_mm: 2.0
    tries: 8
    target_x_mm: -80.0
    target_y_mm: -42.0
    station_x_mm: -265.0
    station_y_mm: -45.0
