coxmed_module(parallel USES core LIBRARIES MPI::MPI_C Threads::Threads)
