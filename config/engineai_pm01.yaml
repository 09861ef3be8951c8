# The EngineAI PM01, for serial_pm_v2.urdf in github.com/engineai-robotics/engineai_ros2_workspace. It is untested on
# hardware. a3_ultra.yaml explains every parameter.
/**:
  ros__parameters:
    # The URDF is not shipped. Give its path as urdf:=PATH. Left empty, it is read from the robot_description topic.
    urdf: ""
    base_frame: LINK_BASE
    # The URDF has no IMU link. This place is that of the maker's MJCF.
    imu_frame: LINK_BASE
    imu_origin: 0.02311 0 -0.09631
    left_foot_frame: LINK_ANKLE_ROLL_L
    right_foot_frame: LINK_ANKLE_ROLL_R
    # Measured on the maker's meshes, so that those need not be at hand.
    left_sole_origin: 0.0293 0.0016 -0.0463
    right_sole_origin: 0.0293 -0.0015 -0.0463

    # interface_protocol/ImuInfo and interface_protocol/JointState. Source the workspace built from that repository.
    imu_topic: /hardware/imu_info
    joint_states_topic: /hardware/joint_state
    # The names hold their indices. Those with a question mark are left out if the message is too short for all.
    joint_names: [
      J00_HIP_PITCH_L, J01_HIP_ROLL_L, J02_HIP_YAW_L, J03_KNEE_PITCH_L, J04_ANKLE_PITCH_L, J05_ANKLE_ROLL_L,
      J06_HIP_PITCH_R, J07_HIP_ROLL_R, J08_HIP_YAW_R, J09_KNEE_PITCH_R, J10_ANKLE_PITCH_R, J11_ANKLE_ROLL_R,
      "J12_WAIST_YAW?",
      "J13_SHOULDER_PITCH_L?", "J14_SHOULDER_ROLL_L?", "J15_SHOULDER_YAW_L?", "J16_ELBOW_PITCH_L?", "J17_ELBOW_YAW_L?",
      "J18_SHOULDER_PITCH_R?", "J19_SHOULDER_ROLL_R?", "J20_SHOULDER_YAW_R?", "J21_ELBOW_PITCH_R?", "J22_ELBOW_YAW_R?",
      "J23_HEAD_YAW?",
    ]

    # The rate in Hz at which the joints go to /joint_states, and the IMU to /imu/data.
    republish_rate: 50.0
