coxmed_module(stats USES core LIBRARIES hwy::hwy Eigen3::Eigen Boost::headers)
target_include_directories(coxmed_stats SYSTEM PRIVATE ${RANDOM123_INCLUDE_DIR})
