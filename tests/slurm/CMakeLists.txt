add_test(NAME slurm.job_scripts
  COMMAND ${PROJECT_SOURCE_DIR}/scripts/private-slurm.sh ${CMAKE_CURRENT_SOURCE_DIR}/run $<TARGET_FILE_DIR:coxmed>)
set_tests_properties(slurm.job_scripts PROPERTIES LABELS system COST 1000)
if(NOT COXMED_REQUIRE_SLURM)
  set_tests_properties(slurm.job_scripts PROPERTIES SKIP_RETURN_CODE 77)
endif()
