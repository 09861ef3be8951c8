# The Unitree H1-2, for robots/h1_2_description in github.com/unitreerobotics/unitree_ros. It is untested on
# hardware. a3_ultra.yaml explains every parameter.
/**:
  ros__parameters:
    # The URDF is not shipped. Give its path as urdf:=PATH. Left empty, it is read from the robot_description topic.
    urdf: ""
    base_frame: pelvis
    # The IMU is in the torso, so torso_joint is read too.
    imu_frame: imu_link
    left_foot_frame: left_ankle_roll_link
    right_foot_frame: right_ankle_roll_link
    # Measured on the maker's meshes, so that those need not be at hand.
    left_sole_origin: 0.044 0 -0.045
    right_sole_origin: 0.044 0 -0.045

    # unitree_hg/LowState. Source the workspace built from github.com/unitreerobotics/unitree_ros2.
    imu_topic: /lowstate
    joint_states_topic: /lowstate
    # By the motors' indices in unitree_sdk2.
    joint_names: [
      left_hip_yaw_joint, left_hip_pitch_joint, left_hip_roll_joint,
      left_knee_joint, left_ankle_pitch_joint, left_ankle_roll_joint,
      right_hip_yaw_joint, right_hip_pitch_joint, right_hip_roll_joint,
      right_knee_joint, right_ankle_pitch_joint, right_ankle_roll_joint,
      torso_joint,
      left_shoulder_pitch_joint, left_shoulder_roll_joint, left_shoulder_yaw_joint, left_elbow_joint,
      left_wrist_roll_joint, left_wrist_pitch_joint, left_wrist_yaw_joint,
      right_shoulder_pitch_joint, right_shoulder_roll_joint, right_shoulder_yaw_joint, right_elbow_joint,
      right_wrist_roll_joint, right_wrist_pitch_joint, right_wrist_yaw_joint,
    ]

    # The rate in Hz at which the joints go to /joint_states, and the IMU to /imu/data.
    republish_rate: 50.0
