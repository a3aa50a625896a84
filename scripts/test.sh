#!/usr/bin/env bash
# Installs missing Debian packages, builds and runs the tests. Arguments go to ctest: -R io. runs one module.
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

install_build_packages
configure build -DCOXMED_TESTS=ON
compile build all
run_tests build "$@"
