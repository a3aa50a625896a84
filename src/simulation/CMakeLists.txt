coxmed_module(simulation USES mediation improvement LIBRARIES hwy::hwy Boost::headers)
