# The EngineAI PM01, for serial_pm_v2.urdf in github.com/engineai-robotics/engineai_ros2_workspace. This file has not
# met its robot. a3_ultra.yaml explains every parameter.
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
    # The names hold their indices.
    joint_names: [
      J00_HIP_PITCH_L, J01_HIP_ROLL_L, J02_HIP_YAW_L, J03_KNEE_PITCH_L, J04_ANKLE_PITCH_L, J05_ANKLE_ROLL_L,
      J06_HIP_PITCH_R, J07_HIP_ROLL_R, J08_HIP_YAW_R, J09_KNEE_PITCH_R, J10_ANKLE_PITCH_R, J11_ANKLE_ROLL_R,
    ]
