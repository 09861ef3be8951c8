rosbag2_bagfile_information:
  compression_format: ''
  compression_mode: ''
  custom_data:
    accelerometer_bias: '[0.03277975588955968, -0.0022196777512694652, -0.003499921699273013]'
    body: a3
    clip: walk-2979
    controller: held_out
    falls: '0'
    focus_odometry_simulation: '1'
    friction: '0.80'
    gyro_bias: '[0.0011043296349623945, 6.775729879814806e-05, 0.001986919872824474]'
    joint_lag: '0.0027177019694667537'
    motion: walk
    terrain: flat
  duration:
    nanoseconds: 41000000000
  files:
  - duration:
      nanoseconds: 41000000000
    message_count: 28702
    path: walking-test-000002-41s.mcap
    starting_time:
      nanoseconds_since_epoch: 1750000000000000000
  message_count: 28702
  relative_file_paths:
  - walking-test-000002-41s.mcap
  ros_distro: rosbags
  starting_time:
    nanoseconds_since_epoch: 1750000000000000000
  storage_identifier: mcap
  topics_with_message_count:
  - message_count: 20501
    topic_metadata:
      name: /ros2/body_drive/pelvis_imu/data
      offered_qos_profiles: ''
      serialization_format: cdr
      type: sensor_msgs/msg/Imu
      type_description_hash: 
        RIHS01_7d9a00ff131080897a5ec7e26e315954b8eae3353c3f995c55faf71574000b5b
  - message_count: 4101
    topic_metadata:
      name: /ground_truth
      offered_qos_profiles: ''
      serialization_format: cdr
      type: nav_msgs/msg/Odometry
      type_description_hash: 
        RIHS01_3cc97dc7fb7502f8714462c526d369e35b603cfc34d946e3f2eda2766dfec6e0
  - message_count: 4100
    topic_metadata:
      name: /motion/control/leg_joint_state
      offered_qos_profiles: ''
      serialization_format: cdr
      type: sensor_msgs/msg/JointState
      type_description_hash: 
        RIHS01_a13ee3a330e346c9d87b5aa18d24e11690752bd33a0350f11c5882bc9179260e
  version: 8
