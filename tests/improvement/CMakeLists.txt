coxmed_tests(improvement coxmed::improvement hwy::hwy)
