find_package(GTest CONFIG REQUIRED)
include(GoogleTest)

add_library(coxmed_test_support INTERFACE)
target_include_directories(coxmed_test_support INTERFACE ${PROJECT_SOURCE_DIR}/tests ${PROJECT_SOURCE_DIR}/src)
target_compile_definitions(coxmed_test_support INTERFACE COXMED_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_compile_options(coxmed_test_support INTERFACE -O0)  # the tests' own code is quicker to run than to optimise
target_link_libraries(coxmed_test_support INTERFACE GTest::gtest_main GTest::gmock ZLIB::ZLIB)

add_library(coxmed_test_program STATIC support/program.cpp)
target_link_libraries(coxmed_test_program PRIVATE coxmed_test_support)
target_compile_definitions(coxmed_test_program
  PRIVATE COXMED_MPIRUN="${MPIEXEC_EXECUTABLE}" PUBLIC COXMED_PROGRAM="$<TARGET_FILE:coxmed>")

# coxmed_tests(NAME target...): the .cpp files of the current directory as the program NAME_tests.
function(coxmed_tests name)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_executable(${name}_tests ${sources})
  target_link_libraries(${name}_tests PRIVATE coxmed_test_support ${ARGN})
  gtest_discover_tests(${name}_tests TEST_PREFIX ${name}. DISCOVERY_MODE PRE_TEST)
endfunction()

file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(suite IN LISTS suites)
  cmake_path(GET suite PARENT_PATH directory)
  add_subdirectory(${directory})
endforeach()
