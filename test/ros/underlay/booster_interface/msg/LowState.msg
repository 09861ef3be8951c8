Imu imu_state
Motor[] motor_state_parallel
Motor[] motor_state_serial
