coxmed_tests(report coxmed::report)
