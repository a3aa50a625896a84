# shellcheck shell=bash
# Sourced by the other scripts: stops at the first error and moves to the top of the checkout.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

# Installs those of the Debian packages that are missing.
install_packages() {
    if ! command -v dpkg-query >/dev/null; then
        echo "This is not Debian, so these packages' equivalents must be there already: $*" >&2
        return
    fi
    local package missing=() as_root=()
    for package; do
        dpkg-query -Wf '${db:Status-Status}\n' "$package" 2>/dev/null | grep -qx installed || missing+=("$package")
    done
    ((${#missing[@]} > 0)) || return 0
    echo "Installing ${missing[*]}" >&2
    ((EUID == 0)) || as_root=(sudo)
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
        "${missing[@]}" >&2
}

install_build_packages() {
    install_packages ninja-build pkg-config libopenmpi-dev openmpi-bin libhdf5-dev libeigen3-dev libboost-dev \
        libboost-program-options-dev libhwy-dev zlib1g-dev libdeflate-dev nlohmann-json3-dev librandom123-dev \
        libutf8proc-dev libgtest-dev libgmock-dev
}

# configure DIRECTORY [CMAKE OPTION...]
configure() {
    local generator=(-G Ninja)
    [[ ! -f $1/CMakeCache.txt ]] || generator=()
    cmake -S . -B "$1" "${generator[@]}" --log-level=WARNING "${@:2}"
}

# compile DIRECTORY TARGET...
compile() {
    cmake --build "$1" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" --target "${@:2}"
}

# run_tests DIRECTORY [CTEST OPTION...]
run_tests() {
    ctest --test-dir "$1" --parallel "$(nproc)" --output-on-failure --no-tests=error --timeout 600 "${@:2}"
}

# Where Clang's tools find GCC's standard library.
get_gcc_directory() { dirname "$(g++ -print-libgcc-file-name)"; }
