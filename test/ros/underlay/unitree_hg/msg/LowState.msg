uint32[2] unused_1
uint8 mode_pr
uint8 unused_2
uint32 tick
Imu imu_state
Motor[35] motor_state
uint32[15] unused_3
