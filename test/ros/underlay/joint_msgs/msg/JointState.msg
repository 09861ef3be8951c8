std_msgs/Header header
State[] joints
