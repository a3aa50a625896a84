# A project of its own, which tests/install/run builds against an installed coxmed.
cmake_minimum_required(VERSION 4.4)
project(outside LANGUAGES CXX)
find_package(coxmed 0.1 REQUIRED)
add_executable(outside main.cpp)
target_link_libraries(outside PRIVATE coxmed::mediation coxmed::io coxmed::parallel)
