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
    imu_mount: [0.0, 0.03, 0.01]
    # The true turn about the vertical over the gyro's.
    gyro_scale: 1.004
    # Seconds by which a joint reading is older than an IMU reading of the same stamp.
    joint_lag: 0.03
    # The legs' true length over the URDF's.
    leg_scale: 0.98
    # The left, then the right sole's roll and pitch on level ground, in rad.
    sole_tilts: [0.01, -0.02, 0.03, 0.005]
    # The URDF's joints to which the next four lists refer.
    calibrated_joints: ["left_hip_pitch_joint", "left_hip_roll_joint", "left_hip_yaw_joint", "left_knee_joint", "left_ankle_pitch_joint", "left_ankle_roll_joint", "right_hip_pitch_joint", "right_hip_roll_joint", "right_hip_yaw_joint", "right_knee_joint", "right_ankle_pitch_joint", "right_ankle_roll_joint"]
    # What each encoder reads with its joint at zero, in rad.
    joint_zeros: [0.005478, -0.009209, -0.01836, -0.01934, 0.01253, 0.01651, 0.004265, 0.00918, 0.001745, 0.0174, 0.01263, -0.01989]
    # How far each joint gives under a light load, in rad/(N m).
    joint_compliance: [0.0003, 0.0003, 0.0003, 0.0003, 0.0003, 0.0003, 0.0003, 0.0003, 0.0003, 0.0003, 0.0003, 0.0003]
    # How much of that is gone under a heavy load, in rad/(N m).
    joint_stiffening: [6.154e-05, 3.837e-05, 9.972e-05, 9.808e-05, 6.855e-05, 6.505e-05, 6.884e-05, 3.889e-05, 1.351e-05, 7.215e-05, 5.254e-05, 3.102e-05]
    # Each joint's play to either side, in rad.
    joint_play: [0.002572, 0.0001008, 0.002189, 0.000527, 0.00259, 0.001624, 0.0008991, 0.001268, 8.496e-05, 0.0003728, 0.002012, 0.001942]
    # The heavy load, in the unit of the efforts.
    peak_effort: 150.0
    # An external pose, as from a SLAM; empty for none.
    pose_topic: ""
    # The link that the external pose is of; empty for the message's own, or base_frame.
    pose_frame: ""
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
    # The fixed frame of the external pose, as it is published.
    map_frame: "map"
    # The nav_msgs/Odometry output in map_frame.
    map_odom_topic: "map_odom"
    # Whether to publish map_frame to odom_frame, unless another node does.
    publish_map_tf: true
