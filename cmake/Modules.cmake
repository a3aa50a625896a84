include(GNUInstallDirs)

add_compile_definitions(OMPI_SKIP_MPICXX EIGEN_DONT_PARALLELIZE)
# Designated initialisers leave fields at their defaults on purpose.
add_compile_options(-Wall -Wextra -Wpedantic -Wno-missing-field-initializers)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
# Without contraction, a value does not depend on which unrolled copy of a loop computed it.
set(simd_options -ffp-contract=off)
set(simd_definitions HWY_DISABLED_TARGETS=HWY_SSSE3)  # it would serve no CPU still in use that SSE4 does not

if(COXMED_SANITIZE OR COXMED_FUZZ)
  set(CMAKE_CXX_FLAGS_RELEASE "-Og -g1")  # compiles a third faster than -O1
  # The kernels keep only the checks on the heap. The others force every vector into memory, and cost 50 times the time.
  list(APPEND simd_options -O2 -fno-sanitize=undefined -fno-sanitize-address-use-after-scope
    $<$<CXX_COMPILER_ID:GNU>:--param=asan-stack=0>)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all)
  add_link_options(-fsanitize=address,undefined)
  # One instruction set: each takes minutes to compile with these checks.
  set(simd_definitions HWY_COMPILE_ONLY_STATIC)
  if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
    list(APPEND simd_options -march=x86-64-v3 -maes -mpclmul)
  endif()
endif()
if(COXMED_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()

# Programs in the build tree load the compiler's own libstdc++, which is newer than the system's.
execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=libstdc++.so.6
  OUTPUT_VARIABLE libstdcxx OUTPUT_STRIP_TRAILING_WHITESPACE)
file(REAL_PATH "${libstdcxx}" libstdcxx)
cmake_path(GET libstdcxx PARENT_PATH CMAKE_BUILD_RPATH)
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)  # keeps the directories of MPI and HDF5

# coxmed_module(NAME [USES module...] [LIBRARIES target...])
# Builds the .cpp files of the current directory as coxmed::NAME. Files named *_simd.cpp are compiled once per
# instruction set by Highway, which includes them again by their path below src/.
function(coxmed_module name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "USES;LIBRARIES")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  add_library(coxmed_${name} STATIC ${sources})
  add_library(coxmed::${name} ALIAS coxmed_${name})
  set_target_properties(coxmed_${name} PROPERTIES EXPORT_NAME ${name})
  target_compile_features(coxmed_${name} PUBLIC cxx_std_23)
  target_include_directories(coxmed_${name}
    PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
    PRIVATE ${PROJECT_SOURCE_DIR}/src)
  list(TRANSFORM arg_USES PREPEND coxmed::)
  target_link_libraries(coxmed_${name} PUBLIC ${arg_USES} PRIVATE ${arg_LIBRARIES})
  if(NOT name STREQUAL "cli")
    install(TARGETS coxmed_${name} EXPORT coxmed INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  endif()

  list(FILTER sources INCLUDE REGEX "_simd\\.cpp$")
  set_source_files_properties(${sources} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON
    COMPILE_OPTIONS "${simd_options}" COMPILE_DEFINITIONS "${simd_definitions}")
endfunction()
