<?xml version="1.0"?>
<package format="3">
  <name>unitree_hg</name>
  <version>0.0.0</version>
  <description>For tests: a message with the layout of the maker's LowState.</description>
  <maintainer email="maintainers@example.com">The focus_odometry maintainers</maintainer>
  <license>Apache-2.0</license>
  <member_of_group>rosidl_interface_packages</member_of_group>
  <export><build_type>ament_cmake</build_type></export>
</package>
