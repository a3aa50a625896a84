cmake_minimum_required(VERSION 4.4)
file(STRINGS include/coxmed/core/version.hpp version_line REGEX "version = ")
string(REGEX MATCH "[0-9]+\\.[0-9]+\\.[0-9]+" version "${version_line}")
project(coxmed VERSION ${version} LANGUAGES C CXX
  DESCRIPTION "High-dimensional mediation analysis and marker screening for survival outcomes")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS include/coxmed/core/version.hpp)

option(COXMED_TESTS "Build the tests" ON)
option(COXMED_REQUIRE_SLURM "Fail, rather than skip, the SLURM test where it cannot run" OFF)
option(COXMED_BENCHMARKS "Build the micro-benchmarks" OFF)
option(COXMED_SANITIZE "Build with the address and undefined-behaviour sanitizers" OFF)
option(COXMED_FUZZ "Build the libFuzzer targets, with Clang" OFF)
option(CMAKE_UNITY_BUILD "Compile each module's files together, which halves a full build" ON)

if(NOT COXMED_FUZZ AND (NOT CMAKE_CXX_COMPILER_ID STREQUAL "GNU" OR CMAKE_CXX_COMPILER_VERSION VERSION_LESS 16))
  message(FATAL_ERROR "coxmed needs GCC 16 or later, not ${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}. "
    "Set CXX to its g++.")
endif()

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)

include(cmake/Dependencies.cmake)
include(cmake/Modules.cmake)

foreach(module IN ITEMS core stats survival mediation improvement simulation io parallel report cli)
  add_subdirectory(src/${module})
endforeach()
include(cmake/Packaging.cmake)

if(COXMED_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(COXMED_BENCHMARKS)
  add_subdirectory(bench)
endif()
