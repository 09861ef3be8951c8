# The Booster K1, for robots/K1 in github.com/BoosterRobotics/booster_assets. It is untested on hardware.
# a3_ultra.yaml explains every parameter.
/**:
  ros__parameters:
    # The URDF is not shipped. Give its path as urdf:=PATH. Left empty, it is read from the robot_description topic.
    urdf: ""
    base_frame: Trunk
    # The URDF has no IMU link. The maker's MJCF has the IMU at this link's origin.
    imu_frame: Trunk
    left_foot_frame: left_foot_link
    right_foot_frame: right_foot_link
    # Measured on the maker's meshes, so that those need not be at hand.
    left_sole_origin: 0.0267 0.0011 -0.0382
    right_sole_origin: 0.0267 -0.0011 -0.0382

    # booster_interface/LowState. Source the workspace built from github.com/BoosterRobotics/booster_robotics_sdk_ros2.
    imu_topic: /low_state
    joint_states_topic: /low_state
    # In the order of motor_state_serial.
    joint_names: [
      "...", AAHead_yaw, Head_pitch,
      ALeft_Shoulder_Pitch, Left_Shoulder_Roll, Left_Elbow_Pitch, Left_Elbow_Yaw,
      ARight_Shoulder_Pitch, Right_Shoulder_Roll, Right_Elbow_Pitch, Right_Elbow_Yaw,
      Left_Hip_Pitch, Left_Hip_Roll, Left_Hip_Yaw, Left_Knee_Pitch, Left_Ankle_Pitch, Left_Ankle_Roll,
      Right_Hip_Pitch, Right_Hip_Roll, Right_Hip_Yaw, Right_Knee_Pitch, Right_Ankle_Pitch, Right_Ankle_Roll,
    ]

    # The rate in Hz at which the joints go to /joint_states, and the IMU to /imu/data.
    republish_rate: 50.0
