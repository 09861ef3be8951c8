# The Booster T1 with 23 or 29 joints, for robots/T1 in github.com/BoosterRobotics/booster_assets. This file has not met
# its robot. a3_ultra.yaml explains every parameter.
/**:
  ros__parameters:
    # The URDF is not shipped. Give its path as urdf:=PATH. Left empty, it is read from the robot_description topic.
    urdf: ""
    base_frame: Trunk
    # The URDF has no IMU link. The maker's MJCF has the IMU at this link's origin.
    imu_frame: Trunk
    left_foot_frame: left_foot_link
    right_foot_frame: right_foot_link

    # booster_interface/LowState. Source the workspace built from github.com/BoosterRobotics/booster_robotics_sdk_ros2.
    imu_topic: /low_state
    joint_states_topic: /low_state
    # The last joints of motor_state_serial, after the head and the arms.
    joint_names: [
      "...", Waist,
      Left_Hip_Pitch, Left_Hip_Roll, Left_Hip_Yaw, Left_Knee_Pitch, Left_Ankle_Pitch, Left_Ankle_Roll,
      Right_Hip_Pitch, Right_Hip_Roll, Right_Hip_Yaw, Right_Knee_Pitch, Right_Ankle_Pitch, Right_Ankle_Roll,
    ]
