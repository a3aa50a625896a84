# Only so that the linter sees it. tests/install/run builds it as an outside project.
add_executable(outside EXCLUDE_FROM_ALL outside/main.cpp)
target_link_libraries(outside PRIVATE coxmed::io)
