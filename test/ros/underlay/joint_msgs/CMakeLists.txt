cmake_minimum_required(VERSION 3.16)
project(joint_msgs)
include(../messages.cmake)
