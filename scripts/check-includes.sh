#!/usr/bin/env bash
# Fails on an include that the module table of docs/development.md does not allow.
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

# The modules whose public headers each module may include, beside its own.
declare -A allowed=(
    [core]=''
    [stats]='core'
    [survival]='core stats'
    [mediation]='core stats survival'
    [improvement]='core stats survival'
    [simulation]='core stats survival mediation improvement'
    [io]='core'
    [parallel]='core'
    [report]='core stats survival mediation improvement simulation'
    [cli]='core stats survival mediation improvement simulation io parallel report'
)

violation_count=0
while IFS=: read -r file line header; do
    module=${file#*/}
    module=${module#coxmed/}
    module=${module%%/*}
    header=${header#*[\"<]}
    included=${header#coxmed/}
    included=${included%%/*}
    case $header in
        mpi.h*) [[ $module == parallel ]] && continue ;;
        hdf5.h* | H5*) [[ $module == io ]] && continue ;;
        # The kernels of other modules share stats' inline SIMD functions.
        coxmed/* | stats/*_inl.hpp*) [[ " $module ${allowed[$module]} " == *" $included "* ]] && continue ;;
        *) [[ ! -v allowed[$included] || ($included == "$module" && $file == src/*) ]] && continue ;;
    esac
    echo "$file:$line: module $module may not include ${header%[\">]*}" >&2
    violation_count=$((violation_count + 1))
done < <(grep -rnE '^#include ["<]' include src)
((violation_count == 0))
