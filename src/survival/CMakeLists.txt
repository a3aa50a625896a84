coxmed_module(survival USES stats LIBRARIES hwy::hwy hwy::hwy_contrib)
