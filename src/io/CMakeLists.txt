coxmed_module(io USES core LIBRARIES HDF5::HDF5 ZLIB::ZLIB PkgConfig::libdeflate Boost::headers hwy::hwy
  ${UTF8PROC_LIBRARY})
