coxmed_tests(stats coxmed::stats hwy::hwy Eigen3::Eigen)
