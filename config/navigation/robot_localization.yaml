# robot_localization 3.6.0's ekf_node on this package's odometry. The launch argument robot_localization:=true starts
# it with the frames and the topic of the robot's configuration. As written, they are the A3 Ultra's.
ekf_filter_node:
  ros__parameters:
    frequency: 50.0
    # At the default of one period, the filter runs ahead of the next measurement.
    sensor_timeout: 0.5
    two_d_mode: false
    map_frame: map
    odom_frame: odom
    world_frame: odom
    base_link_frame: pelvis_link
    # Do not add the same IMU as another input: it is in this one already.
    odom0: odom
    # The pose must be fused. From the twist alone the filter sums to a wrong heading, and a height that is not
    # fused stays at zero.
    odom0_config: [true, true, true,     # x, y, z
                   true, true, true,     # roll, pitch, yaw
                   true, true, true,     # linear velocity
                   true, true, true,     # angular velocity
                   false, false, false]  # acceleration
    # For a base_link_frame that is the URDF's root, above the link that the odometry is of.
    odom0_pose_use_child_frame: true
