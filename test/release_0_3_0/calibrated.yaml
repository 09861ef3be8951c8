# Written by `focus-odometry calibrate` from worn_walk.
# IMU mount: turned from the URDF's by +0.2 ± 0.7° in roll, -1.4 ± 0.7° in pitch and +0.0 ± 0.9° in yaw
# gyro scale: the true turn is the gyro's +0.12 ± 0.78 %
# joint lag: the readings are +10.0 ± 3.5 ms older than the IMU's of the same stamp
# strides: the legs' own -0.7 ± 1.3 % forwards, and -0.4 ± 1.6 % sideways
# left sole: reads -0.9 ± 0.4° in roll and -1.5 ± 0.4° in pitch on a level floor
# right sole: reads -0.7 ± 0.4° in roll and +1.6 ± 0.4° in pitch on a level floor
# left_hip_pitch_joint: bends 1.5 ± 0.3° at 100 N m, and reads +0.0 ± 1.0° at its zero
# left_hip_roll_joint: bends 2.4 ± 0.4° at 100 N m, and reads -0.5 ± 0.9° at its zero
# left_hip_yaw_joint: bends 2.8 ± 0.5° at 100 N m, and reads +0.0 ± 1.0° at its zero
# left_knee_joint: bends 1.8 ± 0.4° at 100 N m, and reads -0.6 ± 1.0° at its zero
# left_ankle_pitch_joint: bends 2.8 ± 0.8° at 100 N m, and reads -0.1 ± 1.2° at its zero
# left_ankle_roll_joint: bends 4.1 ± 1.3° at 100 N m, and reads +0.0 ± 1.2° at its zero
# right_hip_pitch_joint: bends 2.3 ± 0.4° at 100 N m, and reads -0.5 ± 1.0° at its zero
# right_hip_roll_joint: bends 2.9 ± 0.5° at 100 N m, and reads +0.0 ± 0.9° at its zero
# right_hip_yaw_joint: bends 2.4 ± 0.5° at 100 N m, and reads +0.1 ± 1.0° at its zero
# right_knee_joint: bends 2.4 ± 0.4° at 100 N m, and reads -0.1 ± 1.0° at its zero
# right_ankle_pitch_joint: bends 3.5 ± 0.9° at 100 N m, and reads +0.0 ± 1.2° at its zero
# right_ankle_roll_joint: bends 4.3 ± 1.3° at 100 N m, and reads +0.0 ± 1.1° at its zero
# lag drift in worn_walk: the lag grows by +7.8 ± 5.7 ms a minute (+130 ppm)
/**:
  ros__parameters:
    # The estimator. One of focus, paper, torque_threshold, lowest_foot.
    method: "focus"
    # An ONNX file for the method; empty for the shipped one.
    model: ""
    # The robot's URDF file; empty to read robot_description_topic.
    urdf: "urdf/a3_ultra.urdf"
    # Where the URDF comes from when urdf is empty.
    robot_description_topic: "robot_description"
    # The URDF link whose pose is estimated.
    base_frame: "pelvis_link"
    # The URDF link in whose axes the IMU reports.
    imu_frame: "imu_in_pelvis_Link"
    # The URDF link of the left sole.
    left_foot_frame: "left_sole"
    # The URDF link of the right sole.
    right_foot_frame: "right_sole"
    # The IMU in imu_frame: x y z [roll pitch yaw], in m and rad; empty if it is that frame.
    imu_origin: ""
    # The left sole in left_foot_frame, likewise; empty to find it in the URDF.
    left_sole_origin: ""
    # The right sole in right_foot_frame, likewise; empty to find it in the URDF.
    right_sole_origin: ""
    # The IMU: sensor_msgs/Imu, or a maker's type.
    imu_topic: "/ros2/body_drive/pelvis_imu/data"
    # The joints: sensor_msgs/JointState, or a maker's type.
    joint_states_topic: "/motion/control/leg_joint_state"
    # For messages without names: the URDF's joints in the message's order.
    joint_names: ""
    # The unit of the IMU's acceleration. One of m/s^2, g.
    acceleration_unit: "m/s^2"
    # False if the driver removes gravity. It is then put back with the IMU's orientation.
    acceleration_includes_gravity: true
    # The unit of the IMU's angular velocity. One of rad/s, deg/s.
    angular_velocity_unit: "rad/s"
    # The IMU's axes: imu_frame's, or (frd) with y and z reversed. One of urdf, frd.
    imu_axes: "urdf"
    # False to ignore the orientation that the IMU reports.
    use_orientation: true
    # The orientation's world: z up (enu), z down (ned), or z down with the sensor's y and z reversed (ned_frd). One of
    # enu, ned, ned_frd.
    orientation_convention: "enu"
    # What the orientation's fields x, y, z and w really hold. One of xyzw, wxyz.
    orientation_order: "xyzw"
    # The unit of joint angles, and per second of their velocities. One of rad, deg.
    joint_unit: "rad"
    # Seconds added to the joints' header stamps to bring them to the IMU's clock.
    joint_clock_offset: 0.0
    # Whether a sample's time is its header stamp or its arrival. One of header, receive.
    stamp_source: "header"
    # The real IMU's roll, pitch and yaw from the URDF's, in rad.
    imu_mount: [0.003772, -0.02523, 0.0008563]
    # The true turn about the vertical over the gyro's.
    gyro_scale: 1.00121
    # Seconds by which a joint reading is older than an IMU reading of the same stamp.
    joint_lag: 0.01
    # The legs' true length over the URDF's.
    leg_scale: 1.0
    # The left, then the right sole's roll and pitch on level ground, in rad.
    sole_tilts: [-0.01642, -0.02652, -0.01175, 0.02728]
    # What the strides lack: forwards and sideways as a share, the same as a speed, and an angle, in SI units.
    stride_errors: [-0.007286, -0.00383, -3.171e-05, 4.635e-05, 0.0009978]
    # The standard deviations of those, in SI units.
    stride_sigmas: [0.01322, 0.01577, 0.0009765, 0.0009827, 0.00539]
    # The URDF's joints to which the next four lists refer.
    calibrated_joints: ["left_hip_pitch_joint", "left_hip_roll_joint", "left_hip_yaw_joint", "left_knee_joint", "left_ankle_pitch_joint", "left_ankle_roll_joint", "right_hip_pitch_joint", "right_hip_roll_joint", "right_hip_yaw_joint", "right_knee_joint", "right_ankle_pitch_joint", "right_ankle_roll_joint"]
    # What each encoder reads with its joint at zero, in rad.
    joint_zeros: [0.0001469, -0.008598, -0.0005749, -0.009799, -0.0008888, -0.0004994, -0.008971, -0.0005533, 0.001908, -0.002085, -0.0001222, 0.0006973]
    # How far each joint bends under a light load, in rad/(N m).
    joint_compliance: [0.0003088, 0.0004464, 0.0005237, 0.000345, 0.0005363, 0.000763, 0.000459, 0.0005422, 0.0004619, 0.0004617, 0.0006536, 0.0007829]
    # How much of that is gone under a heavy load, in rad/(N m).
    joint_stiffening: [0.0001551, 0.0001223, 0.0001381, 0.0001211, 0.00014, 0.0001396, 0.0001904, 0.0001263, 0.0001401, 0.0001219, 0.000139, 0.0001395]
    # Each joint's play to either side, in rad.
    joint_play: [0.001739, 0.001601, 0.001668, 0.001567, 0.001684, 0.00176, 0.001872, 0.001634, 0.00169, 0.001592, 0.001701, 0.001764]
    # The heavy load, in the unit of the efforts.
    peak_effort: 128.4
    # The file in which this very robot keeps what it learns; empty to keep nothing.
    memory_file: ""
    # An external pose, as from a SLAM; empty for none.
    pose_topic: ""
    # The link that the external pose is of; empty for the message's own, or base_frame.
    pose_frame: ""
    # The status warns when the next metre is expected to be off by more metres than this.
    max_expected_error: 0.03
    # Poses a second, up to the IMU's rate.
    output_rate: 50.0
    # The nav_msgs/Odometry output.
    odom_topic: "odom"
    # The fixed frame of the output.
    odom_frame: "odom"
    # Put before every published frame name, such as robot1/.
    frame_prefix: ""
    # Whether to publish the transform from odom_frame to base_frame.
    publish_tf: true
    # Whether to publish base_footprint_frame (REP-120).
    publish_base_footprint: false
    # The level frame on the floor between the feet.
    base_footprint_frame: "base_footprint"
    # The nav_msgs/Odometry output of base_footprint_frame.
    footprint_odom_topic: "footprint_odom"
    # How often a second a maker's joints and IMU go out as standard messages; 0 for never.
    republish_rate: 0.0
    # The sensor_msgs/JointState output.
    republished_joints_topic: "joint_states"
    # The sensor_msgs/Imu output.
    republished_imu_topic: "imu/data"
    # The fixed frame of the external pose, as it is published.
    map_frame: "map"
    # The nav_msgs/Odometry output in map_frame.
    map_odom_topic: "map_odom"
    # Whether to publish map_frame to odom_frame, unless another node does.
    publish_map_tf: true
