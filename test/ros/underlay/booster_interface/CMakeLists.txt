cmake_minimum_required(VERSION 3.16)
project(booster_interface)
include(../messages.cmake)
