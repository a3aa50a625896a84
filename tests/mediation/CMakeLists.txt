coxmed_tests(mediation coxmed::mediation hwy::hwy)
