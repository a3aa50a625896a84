#!/usr/bin/env bash
# Installs missing Debian packages and builds build/coxmed. Arguments go to CMake.
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

install_build_packages
configure build "$@"
compile build coxmed
