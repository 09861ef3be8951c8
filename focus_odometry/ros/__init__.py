"""The ROS 2 node. Nothing outside this folder imports rclpy."""
