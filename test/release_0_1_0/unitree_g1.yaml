# The Unitree G1, with the maker's own URDF: robots/g1_description in github.com/unitreerobotics/unitree_ros.
# The 23 and 29 joint versions share these frames. a3_ultra.yaml explains every parameter.
/**:
  ros__parameters:
    # The URDF is not shipped. Give its path here, with -p urdf:=PATH, or with the launch argument urdf.
    # Left empty, it is read from the robot_description topic.
    urdf: ""
    base_frame: pelvis
    imu_frame: imu_in_pelvis
    # The URDF has no sole frames. The soles are found from these links' collision spheres.
    left_foot_frame: left_ankle_roll_link
    right_foot_frame: right_ankle_roll_link

    # The G1 itself publishes unitree_hg/LowState. Set these to where your driver republishes it as
    # sensor_msgs/Imu (the pelvis IMU, not the torso's) and sensor_msgs/JointState.
    imu_topic: /imu/data
    joint_states_topic: /joint_states
