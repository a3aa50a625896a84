coxmed_tests(cli coxmed::cli coxmed_test_program nlohmann_json::nlohmann_json HDF5::HDF5)
add_dependencies(cli_tests coxmed)
