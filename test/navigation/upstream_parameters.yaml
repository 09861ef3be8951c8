# The names of the parameters that Nav2 1.3.13, pointcloud_to_laserscan 2.0.2 and robot_localization 3.6.0 declare in
# their sources, by node or plugin. FollowPath is MPPI's optimizer and the rotation shim, and scan an observation source.
pointcloud_to_laserscan: [angle_increment, angle_max, angle_min, inf_epsilon, max_height, min_height, queue_size,
  range_max, range_min, scan_time, target_frame, transform_tolerance, use_inf]
amcl: [alpha1, alpha2, alpha3, alpha4, alpha5, always_reset_initial_pose, base_frame_id, beam_skip_distance,
  beam_skip_error_threshold, beam_skip_threshold, do_beamskip, first_map_only, freespace_downsampling, global_frame_id,
  lambda_short, laser_likelihood_max_dist, laser_max_range, laser_min_range, laser_model_type, map_topic, max_beams,
  max_particles, min_particles, odom_frame_id, pf_err, pf_z, recovery_alpha_fast, recovery_alpha_slow,
  resample_interval, robot_model_type, save_pose_rate, scan_topic, set_initial_pose, sigma_hit, tf_broadcast,
  transform_tolerance, update_min_a, update_min_d, z_hit, z_max, z_rand, z_short]
bt_navigator: [global_frame, navigators, odom_topic, plugin_lib_names, robot_base_frame, transform_tolerance]
controller_server: [action_server_result_timeout, controller_frequency, controller_plugins, costmap_update_timeout,
  failure_tolerance, goal_checker_plugins, min_theta_velocity_threshold, min_x_velocity_threshold,
  min_y_velocity_threshold, odom_topic, progress_checker_plugins, publish_zero_velocity, speed_limit_topic,
  use_realtime_priority]
FollowPath: [angular_disengage_threshold, angular_dist_threshold, ax_max, ax_min, ay_max, ay_min, az_max, batch_size,
  closed_loop, forward_sampling_distance, gamma, iteration_count, max_angular_accel, max_cost_threshold, model_dt,
  motion_model, open_loop, primary_controller, retry_attempt_limit, rotate_to_goal_heading,
  rotate_to_heading_angular_vel, rotate_to_heading_once, simulate_ahead_time, temperature, time_steps,
  use_path_orientations, vx_max, vx_min, vx_std, vy_max, vy_std, wz_max, wz_std]
costmap: [always_send_full_costmap, filters, footprint, footprint_padding, global_frame, height,
  initial_transform_timeout, lethal_cost_threshold, map_topic, map_vis_z, observation_sources, origin_x, origin_y,
  plugins, publish_frequency, resolution, robot_base_frame, robot_radius, rolling_window, track_unknown_space,
  transform_tolerance, trinary_costmap, unknown_cost_value, update_frequency, use_maximum, width]
obstacle_layer: [combination_method, enabled, footprint_clearing_enabled, max_obstacle_height, min_obstacle_height,
  observation_sources]
voxel_layer: [combination_method, enabled, footprint_clearing_enabled, mark_threshold, max_obstacle_height,
  min_obstacle_height, observation_sources, origin_z, publish_voxel_map, unknown_threshold, z_resolution, z_voxels]
scan: [clearing, data_type, expected_update_rate, inf_is_valid, marking, max_obstacle_height, min_obstacle_height,
  observation_persistence, obstacle_max_range, obstacle_min_range, raytrace_max_range, raytrace_min_range, sensor_frame,
  topic]
smoother_server: [action_server_result_timeout, costmap_topic, footprint_topic, robot_base_frame, smoother_plugins,
  transform_tolerance]
behavior_server: [behavior_plugins, cycle_frequency, global_costmap_topic, global_footprint_topic, global_frame,
  local_costmap_topic, local_footprint_topic, local_frame, robot_base_frame, transform_tolerance]
waypoint_follower: [action_server_result_timeout, global_frame_id, loop_rate, stop_on_failure]
route_server: [action_server_result_timeout, base_frame, costmap_topic, global_frame, max_planning_time, route_frame]
velocity_smoother: [deadband_velocity, feedback, max_accel, max_decel, max_velocity, min_velocity, odom_duration,
  odom_topic, scale_velocities, smoothing_frequency, stamp_smoothed_velocity_with_smoothing_time, use_realtime_priority,
  velocity_timeout]
collision_monitor: [base_frame_id, base_shift_correction, cmd_vel_in_topic, cmd_vel_out_topic, observation_sources,
  odom_frame_id, polygons, source_timeout, state_topic, stop_pub_timeout, transform_tolerance, type,
  use_realtime_priority]
docking_server: [action_server_result_timeout, base_frame, controller_frequency, dock_approach_timeout, dock_backwards,
  dock_prestaging_tolerance, fixed_frame, initial_perception_timeout, max_retries, undock_angular_tolerance,
  undock_linear_tolerance, wait_charge_timeout]
ekf_filter_node: [acceleration_gains, acceleration_limits, base_link_frame, base_link_frame_output, control_config,
  control_timeout, debug, debug_out_file, deceleration_gains, deceleration_limits, disabled_at_startup,
  dynamic_process_noise_covariance, frequency, gravitational_acceleration, history_length, initial_state, map_frame,
  odom0, odom0_config, odom0_differential, odom0_pose_rejection_threshold, odom0_pose_use_child_frame, odom0_queue_size,
  odom0_relative, odom0_twist_rejection_threshold, odom_frame, permit_corrected_publication, predict_to_current_time,
  print_diagnostics, publish_acceleration, publish_tf, reset_on_time_jump, sensor_timeout, smooth_lagged_data,
  tf_prefix, transform_time_offset, transform_timeout, two_d_mode, use_control, world_frame]
