# find_package(coxmed) gives one target a module: coxmed::mediation, coxmed::io, coxmed::parallel and so on.
enable_language(C)  # MPI and HDF5 are found through their C interfaces
include(${CMAKE_CURRENT_LIST_DIR}/Dependencies.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/Targets.cmake)
