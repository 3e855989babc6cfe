# SPDX-License-Identifier: MIT
# A user's project, for each kind of installation.
cmake_minimum_required(VERSION 3.18)
project(count C)
find_package(gpuprintf 0.1 REQUIRED)
add_executable(count count.c)
target_link_libraries(count gpuprintf::gpuprintf)
