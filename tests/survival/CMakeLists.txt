coxmed_tests(survival coxmed::survival hwy::hwy)
