float32[3] rpy
float32[3] gyro
float32[3] acc
