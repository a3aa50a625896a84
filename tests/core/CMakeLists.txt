coxmed_tests(core coxmed::core)
