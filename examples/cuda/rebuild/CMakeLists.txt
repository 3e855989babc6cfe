# SPDX-License-Identifier: MIT
cmake_minimum_required(VERSION 3.18)
set(CMAKE_CUDA_ARCHITECTURES 75 CACHE STRING "The GPUs to build for")
project(plain CUDA)

find_package(gpuprintf REQUIRED)
add_executable(plain plain.cu)
target_link_libraries(plain gpuprintf::printf)
