coxmed_tests(simulation coxmed::simulation coxmed::io)
