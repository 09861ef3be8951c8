# What a humanoid changes in Nav2 1.3.13's stock nav2_params.yaml. This is not a whole parameter file:
# `focus-odometry nav2` lays it over one, and puts in the frames and topics of the robot's configuration.
# A pelvis sways with every step, so Nav2 plans for base_footprint, and takes its velocity from footprint_odom.

pointcloud_to_laserscan:
  ros__parameters:
    target_frame: base_scan
    # From base_scan: 0.15 to 2 m above the floor.
    min_height: -0.275
    max_height: 1.575
    # Nearer points are the robot's own arms and legs.
    range_min: 0.45
    # A costmap clears along a beam that hits nothing only if this is finite.
    range_max: 30.0

amcl:
  ros__parameters:
    base_frame_id: base_footprint
    odom_frame_id: odom
    global_frame_id: map
    # The stock model has no side-steps.
    robot_model_type: nav2_amcl::OmniMotionModel

bt_navigator:
  ros__parameters:
    global_frame: map
    robot_base_frame: base_footprint
    odom_topic: footprint_odom

controller_server:
  ros__parameters:
    odom_topic: footprint_odom
    # At the stock 0.5 m/s, a side-step reads as standing still.
    min_y_velocity_threshold: 0.001
    # The measured twist is half a stride late, so MPPI and the rotation shim start from their last command.
    FollowPath:
      open_loop: true
      closed_loop: false

# The scan has been cut to height already. Its height in odom changes on stairs and with drift, so neither costmap
# may test that again: the limits are wide, and the first voxel is thick enough to hold every scan.
local_costmap:
  local_costmap:
    ros__parameters:
      global_frame: odom
      robot_base_frame: base_footprint
      voxel_layer:
        origin_z: -100.0
        z_resolution: 200.0
        z_voxels: 16
        min_obstacle_height: -100.0
        max_obstacle_height: 100.0
        scan:
          min_obstacle_height: -100.0
          max_obstacle_height: 100.0
          inf_is_valid: true

global_costmap:
  global_costmap:
    ros__parameters:
      global_frame: map
      robot_base_frame: base_footprint
      obstacle_layer:
        min_obstacle_height: -100.0
        max_obstacle_height: 100.0
        scan:
          min_obstacle_height: -100.0
          max_obstacle_height: 100.0
          inf_is_valid: true

smoother_server:
  ros__parameters:
    robot_base_frame: base_footprint

behavior_server:
  ros__parameters:
    local_frame: odom
    global_frame: map
    robot_base_frame: base_footprint

waypoint_follower:
  ros__parameters:
    global_frame_id: map

route_server:
  ros__parameters:
    base_frame: base_footprint
    global_frame: map
    route_frame: map

velocity_smoother:
  ros__parameters:
    odom_topic: footprint_odom

collision_monitor:
  ros__parameters:
    base_frame_id: base_footprint
    odom_frame_id: odom

docking_server:
  ros__parameters:
    base_frame: base_footprint
    fixed_frame: odom
