# The Unitree R1, for robots/r1_description in github.com/unitreerobotics/unitree_ros. It is untested on hardware.
# a3_ultra.yaml explains every parameter.
/**:
  ros__parameters:
    # The URDF is not shipped. Give its path as urdf:=PATH. Left empty, it is read from the robot_description topic.
    urdf: ""
    base_frame: pelvis_link
    # That LowState has the pelvis's IMU is inferred from the G1.
    imu_frame: imu_in_pelvis_link
    left_foot_frame: left_ankle_roll_link
    right_foot_frame: right_ankle_roll_link
    # Measured on the maker's meshes, so that those need not be at hand.
    left_sole_origin: 0.0408 0 -0.0532
    right_sole_origin: 0.0408 0 -0.0532

    # unitree_hg/LowState. Source the workspace built from github.com/unitreerobotics/unitree_ros2.
    imu_topic: /lowstate
    joint_states_topic: /lowstate
    # By the motors' indices in unitree_sdk2.
    joint_names: [
      left_hip_pitch_joint, left_hip_roll_joint, left_hip_yaw_joint,
      left_knee_joint, left_ankle_pitch_joint, left_ankle_roll_joint,
      right_hip_pitch_joint, right_hip_roll_joint, right_hip_yaw_joint,
      right_knee_joint, right_ankle_pitch_joint, right_ankle_roll_joint,
      waist_roll_joint, waist_yaw_joint, _,
      left_shoulder_pitch_joint, left_shoulder_roll_joint, left_shoulder_yaw_joint, left_elbow_joint,
      left_wrist_roll_joint, _, _,
      right_shoulder_pitch_joint, right_shoulder_roll_joint, right_shoulder_yaw_joint, right_elbow_joint,
      right_wrist_roll_joint, _, _,
      head_pitch_joint, head_yaw_joint,
    ]

    # The rate in Hz at which the joints go to /joint_states, and the IMU to /imu/data.
    republish_rate: 50.0
