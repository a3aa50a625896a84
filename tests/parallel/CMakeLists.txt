add_executable(parallel_ranks ranks/main.cpp)
target_link_libraries(parallel_ranks PRIVATE coxmed::parallel)

coxmed_tests(parallel coxmed::parallel coxmed_test_program)
target_compile_definitions(parallel_tests PRIVATE COXMED_RANKS_PROGRAM="$<TARGET_FILE:parallel_ranks>")
add_dependencies(parallel_tests parallel_ranks)
