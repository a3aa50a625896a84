#!/usr/bin/env bash
# fuzz.sh [SECONDS [NAME...]]: runs libFuzzer on the parsers in tests/fuzz. Findings stay in build-fuzz.
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

seconds=${1:-10}
names=("${@:2}")
if ((${#names[@]} == 0)); then
    mapfile -t names < <(basename -s _fuzz.cpp tests/fuzz/*_fuzz.cpp)
fi

install_build_packages
install_packages clang-22 libclang-rt-22-dev
configure build-fuzz -DCOXMED_FUZZ=ON -DCMAKE_CXX_COMPILER=clang++-22 \
    -DCMAKE_CXX_FLAGS=--gcc-install-dir="$(get_gcc_directory)"

compile build-fuzz "${names[@]/%/_fuzz}"

# fuzz SECONDS NAME
fuzz() {
    local corpora=("build-fuzz/corpus/$2")
    mkdir -p "${corpora[0]}"
    [[ ! -d tests/fuzz/seeds/$2 ]] || corpora+=("tests/fuzz/seeds/$2")
    "build-fuzz/tests/fuzz/$2_fuzz" -max_total_time="$1" -timeout=20 -verbosity=0 -print_final_stats=1 \
        -artifact_prefix="build-fuzz/$2-" "${corpora[@]}"
}
export -f fuzz
printf '%s\n' "${names[@]}" | xargs -n 1 -P "$(nproc)" bash -c 'fuzz "$@"' fuzz "$seconds"
