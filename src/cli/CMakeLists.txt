set(Boost_USE_STATIC_LIBS ON)
find_package(Boost CONFIG REQUIRED COMPONENTS program_options)

coxmed_module(cli USES simulation io parallel report LIBRARIES Boost::program_options nlohmann_json::nlohmann_json)

add_executable(coxmed main.cpp)
target_link_libraries(coxmed PRIVATE coxmed::cli)
set_target_properties(coxmed PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
if(NOT COXMED_SANITIZE)
  # The program then runs on nodes that lack GCC 16.
  target_link_options(coxmed PRIVATE -static-libstdc++ -static-libgcc LINKER:--gc-sections,--as-needed)
endif()
add_custom_command(TARGET coxmed POST_BUILD WORKING_DIRECTORY ${PROJECT_BINARY_DIR}
  COMMAND coxmed --man-page > coxmed.1
  COMMAND coxmed --bash-completion > coxmed.bash)
configure_file(${PROJECT_SOURCE_DIR}/slurm/coxmed-job ${PROJECT_BINARY_DIR} COPYONLY)
