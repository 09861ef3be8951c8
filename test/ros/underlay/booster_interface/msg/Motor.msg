int8 unused_1
float32 q
float32 dq
float32 unused_2
float32 tau_est
int8 unused_3
uint32[3] unused_4
