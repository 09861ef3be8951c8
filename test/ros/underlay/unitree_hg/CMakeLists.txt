cmake_minimum_required(VERSION 3.16)
project(unitree_hg)
include(../messages.cmake)
