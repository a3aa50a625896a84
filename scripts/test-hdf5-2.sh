#!/usr/bin/env bash
# Builds the io module and its tests against conda-forge's HDF5 2, without optimisation, and runs them.
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

build_directory=build-hdf5
prefix=$PWD/$build_directory/prefix

if [[ ! -f $prefix/include/hdf5.h ]]; then
    if ! command -v micromamba >/dev/null; then
        echo "micromamba is not on the PATH. Install it and run this again, or install HDF5 2 with the prefix $prefix," \
            "for example with: conda create --prefix $prefix --channel conda-forge 'hdf5=2.*=nompi*'" >&2
        exit 1
    fi
    micromamba create --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge 'hdf5=2.*=nompi*'
fi

install_build_packages
# The prefix has its own zlib, which hides the system's at run time.
configure "$build_directory" -DCMAKE_BUILD_TYPE=None -DHDF5_ROOT="$prefix" -DZLIB_LIBRARY="$prefix/lib/libz.so.1"
compile "$build_directory" io_tests
test_program=$build_directory/tests/io/io_tests
if [[ $(ldd "$test_program") != *"$prefix/lib/libhdf5.so"* ]]; then
    echo "$test_program does not load the HDF5 in $prefix. Remove $build_directory and run this again." >&2
    exit 1
fi
"$test_program" --gtest_brief=1
