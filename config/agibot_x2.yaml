# The AgiBot X2, for the URDFs in github.com/AgibotTech/agibot_x2_urdf. It is untested on hardware. a3_ultra.yaml
# explains every parameter.
/**:
  ros__parameters:
    # The URDF is not shipped. Give its path as urdf:=PATH. Left empty, it is read from the robot_description topic.
    urdf: ""
    base_frame: pelvis
    imu_frame: imu_in_pelvis_link
    # The soles are found from the meshes beside the URDF, or from the spheres in its simple_collision version.
    left_foot_frame: left_ankle_roll_link
    right_foot_frame: right_ankle_roll_link

    # sensor_msgs/Imu and aimdk_msgs/JointStateArray. Source the workspace of AgiBot's AimDK. By third parties'
    # accounts, the IMU called torso is the one in the pelvis.
    imu_topic: /aima/hal/imu/torso/state
    joint_states_topic: /aima/hal/joint/leg/state
    # For the releases of AimDK that leave the names empty.
    joint_names: [
      left_hip_pitch_joint, left_hip_roll_joint, left_hip_yaw_joint,
      left_knee_joint, left_ankle_pitch_joint, left_ankle_roll_joint,
      right_hip_pitch_joint, right_hip_roll_joint, right_hip_yaw_joint,
      right_knee_joint, right_ankle_pitch_joint, right_ankle_roll_joint,
    ]

    # The rate in Hz at which the joints go to /joint_states.
    republish_rate: 50.0
