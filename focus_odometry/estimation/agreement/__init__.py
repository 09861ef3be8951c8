"""Do the legs and the IMU tell of the same motion? If not, which fault would explain it?"""
