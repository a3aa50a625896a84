coxmed_module(improvement USES survival LIBRARIES hwy::hwy)
