coxmed_tests(io coxmed::io HDF5::HDF5 PkgConfig::libdeflate)
