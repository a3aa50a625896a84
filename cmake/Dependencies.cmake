find_package(Threads REQUIRED)
find_package(MPI REQUIRED COMPONENTS C)
find_package(HDF5 REQUIRED COMPONENTS C)
find_package(Eigen3 3.4 CONFIG REQUIRED)
find_package(Boost 1.74 CONFIG REQUIRED COMPONENTS program_options)
find_package(hwy CONFIG REQUIRED)
find_package(ZLIB REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(libdeflate REQUIRED IMPORTED_TARGET libdeflate)
find_path(RANDOM123_INCLUDE_DIR Random123/philox.h REQUIRED)

# Load the compiler's own libstdc++ and libgcc_s, also after installation.
execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=libstdc++.so.6
  OUTPUT_VARIABLE libstdcxx OUTPUT_STRIP_TRAILING_WHITESPACE)
file(REAL_PATH "${libstdcxx}" libstdcxx)
cmake_path(GET libstdcxx PARENT_PATH gcc_runtime)
add_link_options("LINKER:-rpath,${gcc_runtime}")
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
