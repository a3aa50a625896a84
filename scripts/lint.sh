#!/usr/bin/env bash
# Checks the format of all code and runs the linters on it. Any warning fails.
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

install_build_packages
install_packages clang-format-22 clang-tidy-22 shellcheck libbenchmark-dev git r-cran-lintr

scripts/check-includes.sh
git ls-files -z '*.cpp' '*.hpp' | xargs -0 clang-format-22 --dry-run --Werror
git grep -zlE '^(#!.*[/ ](ba)?sh$|# shellcheck shell=)' -- ':!*.md' | xargs -0 shellcheck --external-sources
# The R scripts of release 0.1.0 predate lintr.
git ls-files -z '*.R' ':!bench/'{coxph,enrich,formats,improve}.R ':!tests/'{cli/scan_reference,survival/reference}/make.R |
    xargs -0 Rscript -e 'lints <- lapply(commandArgs(TRUE), lintr::lint); invisible(lapply(lints, print)); quit(status = any(lengths(lints) > 0))'

# A unity build, so that each module's headers are parsed once.
configure build-lint -DCOXMED_BENCHMARKS=ON
run-clang-tidy-22 -p build-lint -j "$(nproc)" -quiet -config-file .clang-tidy \
    -extra-arg=--gcc-install-dir="$(get_gcc_directory)" "$@"
