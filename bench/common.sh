# shellcheck shell=bash disable=SC2034  # the variables are for the scripts that source this one
# Sourced by each benchmark. COXMED names another program to time, and TMPDIR another directory for the inputs.
set -euo pipefail
export LC_ALL=C OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1
bench=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
coxmed=${COXMED:-$bench/../build/coxmed}
on_two_ranks=(mpirun --allow-run-as-root --oversubscribe --bind-to none -np 2)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

calculate() { awk "BEGIN { print ($1) }"; }

# timed COMMAND...: runs it RUNS times (3), each time without $work/out. Sets `wall`, `cpu` and `peak_mb` to those of
# the fastest run.
timed() {
    local run start
    for ((run = 0; run < ${RUNS:-3}; ++run)); do
        rm -rf "$work/out"
        start=$EPOCHREALTIME
        /usr/bin/time --format '%U %S %M' --output "$work/usage" "$@" >/dev/null || exit
        echo "$start $EPOCHREALTIME $(<"$work/usage")"
    done >"$work/runs"
    read -r wall cpu peak_mb < <(awk '{ print $2 - $1, $3 + $4, $5 / 1024 }' "$work/runs" | sort -g)
}

# heading COLUMN... and row CELL... print a Markdown table, as the docs have it.
row() { printf '| %s ' "$@" && echo '|'; }
heading() { echo && row "$@" && printf '|---%.0s' "$@" && echo '|'; }

# rounded EXPRESSION: to three significant digits, or to a whole number from 100 on.
rounded() { awk "BEGIN { x = ($1); printf(x >= 100 ? \"%.0f\" : \"%.3g\", x) }"; }
