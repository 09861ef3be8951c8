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

    # These two names come from third parties and have not been checked on a robot.
    imu_topic: /ros2/body_drive/pelvis_imu/data
    # sensor_msgs/JointState or the maker's joint_msgs/JointState.
    # Without the stock motion controller: /body_drive/leg_joint_state.
    joint_states_topic: /motion/control/leg_joint_state

    # What the drivers really send. Input that contradicts these is refused, with the value to set.
    # m/s^2 or g.
    acceleration_unit: m/s^2
    # false if the IMU reads zero at rest. Gravity is then put back with the IMU's orientation.
    acceleration_includes_gravity: true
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

    # nav_msgs/Odometry. A relative name follows the node's namespace.
    odom_topic: odom
    odom_frame: odom
    # Put before every published frame name, such as robot1/ when two robots share /tf.
    frame_prefix: ""
    # odom_frame to base_frame. false if something else, such as robot_localization, gives the base a parent.
    publish_tf: true
    # A child of base_frame: level, between the feet, at the lower sole's height (REP-120).
    publish_base_footprint: false
    base_footprint_frame: base_footprint
