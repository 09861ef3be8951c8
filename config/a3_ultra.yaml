# The AgiBot A3 Ultra, and every parameter at its default. The node and `focus-odometry replay` read this alike.
# For another robot, set urdf, the four frames and the two topics; the rest can stay out of your file.
/**:
  ros__parameters:
    # focus, paper, torque_threshold or lowest_foot. torque_threshold needs joint efforts.
    method: focus
    # An ONNX file from `focus-odometry train`. Empty: the model that ships with the method.
    model: ""

    # A relative path is looked for beside this file, then among the package's files.
    # Empty: take the URDF from robot_description_topic, live or in the bag.
    urdf: urdf/a3_ultra.urdf
    robot_description_topic: robot_description
    # Links of the URDF. The pose is that of base_frame. The IMU's rotation and lever arm are those of imu_frame,
    # whatever frame_id its messages carry. The joints between these four are read, by name.
    base_frame: pelvis_link
    imu_frame: imu_in_pelvis_Link
    left_foot_frame: left_sole
    right_foot_frame: right_sole
    # Where the URDF has no link for the IMU: its place in imu_frame, as "x y z" or "x y z roll pitch yaw" (m, rad).
    imu_origin: ""
    # Likewise the middle of each sole in its foot frame, with z up. Empty: from the URDF's frames, shapes or meshes.
    left_sole_origin: ""
    right_sole_origin: ""

    # These two names come from third parties and have not been checked on a robot.
    imu_topic: /ros2/body_drive/pelvis_imu/data
    # sensor_msgs/JointState or a maker's type (docs/reference.md). It may be imu_topic, if one message has both.
    joint_states_topic: /motion/control/leg_joint_state
    # For messages without names: the URDF's joints in the message's order, such as [left_hip, left_knee].
    # _ stands for an unused slot. With ... in front, the names are those of the message's last joints.
    # A message that is too short for all the names lacks the slots of those that end in ?.
    joint_names: ""
    # For other links and the centre of mass: joints that are taken to be at zero while they are not published,
    # such as ["*_hand_*", neck_joint]. Any other joint that is needed and lacking is named, and gives no result.
    joints_at_zero: ""

    # What the drivers really send. Input that contradicts these is refused, with the value to set.
    # m/s^2 or g.
    acceleration_unit: m/s^2
    # false if the IMU reads zero at rest. Gravity is then put back with the IMU's orientation.
    acceleration_includes_gravity: true
    # imu, or world for a simulator that gives the acceleration in the z-up world of the IMU's orientation.
    acceleration_axes: imu
    # rad/s or deg/s.
    angular_velocity_unit: rad/s
    # urdf: the IMU reports in the axes of imu_frame. frd: with y and z reversed (forward, right, down).
    imu_axes: urdf
    # false ignores the reported orientation. An IMU that reports none needs no setting.
    use_orientation: true
    # enu: the orientation's world has z up. ned: z down.
    # ned_frd: z down, and the orientation alone also takes the sensor's y and z as reversed.
    orientation_convention: enu
    # wxyz if the driver copies a w-first quaternion into the fields x, y, z, w.
    orientation_order: xyzw
    # rad or deg, for positions and (per second) velocities.
    joint_unit: rad
    # Seconds added to the joints' header stamps to bring them to the IMU's clock.
    joint_clock_offset: 0.0
    # header, or receive to time both topics by their arrival. Stamps that are all zero need no setting.
    stamp_source: header

    # This one robot's errors, as `focus-odometry calibrate` writes them (docs/calibration.md). The method focus starts
    # from them, and learns on. Angles are in rad, and lists look like [0.01, -0.02, 0.0].
    # The real IMU's roll, pitch and yaw from the URDF's, about the robot's forward, left and up axes.
    imu_mount: ""
    # The true turn about the vertical over the gyro's.
    gyro_scale: 1.0
    # Seconds by which a joint reading is older than an IMU reading of the same stamp, up to 0.12.
    joint_lag: 0.0
    # The legs' true length over the URDF's.
    leg_scale: 1.0
    # The roll and pitch that the left and then the right sole read on level ground.
    sole_tilts: ""
    # The strides' errors: fractions of the distance forward and sideways, speeds in those directions while the legs
    # step (m/s), and an angle. Then their standard deviations.
    stride_errors: ""
    stride_sigmas: ""
    # The network and the kinematics for which stride_errors were measured. With others, they are only a first guess.
    stride_basis: ""
    # The URDF's joints to which the next five lists refer.
    calibrated_joints: ""
    # What each encoder reads with its joint at zero.
    joint_zeros: ""
    # How far each joint bends under a light load, and how much of that is gone under a heavy one.
    # Both are in rad per unit of the reported effort, which is N m on most robots.
    joint_compliance: ""
    joint_stiffening: ""
    # Each joint's play to either side.
    joint_play: ""
    # How far each encoder leads its link in the direction of the motion, in rad.
    joint_drag: ""
    # The heavy load: the largest effort of a walk, in the unit of the efforts.
    peak_effort: 0.0
    # The file in which this one robot keeps what it learns, such as ~/.ros/robot_7.json. Empty: nothing is written.
    memory_file: ""

    # An external pose, from a SLAM or motion capture: PoseStamped, PoseWithCovarianceStamped or Odometry,
    # stamped on the IMU's clock. Empty: none. See docs/navigation.md.
    pose_topic: ""
    # The URDF link that it is of, or base_footprint. Empty: an Odometry's child_frame_id, or else base_frame.
    pose_frame: ""

    # The status turns to WARN when the next metre is expected to be off by more metres than this.
    max_expected_error: 0.03
    # Poses a second on every output, up to the IMU's rate. Above 50, the IMU carries the last estimate forward.
    output_rate: 50.0
    # nav_msgs/Odometry. A relative name follows the node's namespace.
    odom_topic: odom
    odom_frame: odom
    # Put before every published frame name, such as robot1/ when two robots share /tf.
    frame_prefix: ""
    # odom_frame to base_frame. It is not sent while another node gives the base a parent. If that parent is a link of
    # the URDF, as from robot_state_publisher, odom_frame to the URDF's root is sent instead.
    publish_tf: true
    # A child of base_frame: level, between the feet, at the lower sole's height (REP-120). It is also
    # published with scan_frame, and once footprint_odom_topic has had a listener.
    publish_base_footprint: false
    base_footprint_frame: base_footprint
    # nav_msgs/Odometry of that frame, with the twist averaged over a stride.
    footprint_odom_topic: footprint_odom
    # A level child of that frame, 0.425 m above it, into which to project a LiDAR's points for Nav2. Empty: none.
    scan_frame: ""
    # A URDF link, such as the torso, whose pose and twist go to ~/link_odom. Empty: none.
    link_frame: ""
    # The rate in Hz at which the joints go out again as JointState, and a maker's IMU as Imu. 0: never.
    republish_rate: 0.0
    republished_joints_topic: joint_states
    republished_imu_topic: imu/data
    # With pose_topic: the base's pose in map_frame, as nav_msgs/Odometry.
    map_frame: map
    map_odom_topic: map_odom
    # For a map that starts at a tilted sensor: a level parent of map_frame, with the floor at zero. Empty: none.
    level_map_frame: ""
    # map_frame to odom_frame. It needs publish_tf, and is left out while another node gives odom_frame a parent.
    publish_map_tf: true
