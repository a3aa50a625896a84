coxmed_module(report USES mediation LIBRARIES Boost::headers)
# Nearly all the time to compile one of these files goes into std::format, so together they take little longer than one.
set_target_properties(coxmed_report PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
