#!/usr/bin/env bash
# Whole scans of small, large and awkward studies beside coxph.fit's fits alone.
# Usage: bench/grid.sh    The largest matrix takes 2.7 GB.
# shellcheck source=bench/scanning.sh
source "$(dirname "$0")/scanning.sh"

heading Samples Probes Covariates Censoring Data 'coxph.fit (s)' 'published (s)' Ratio 'calibrated (s)' Ratio \
    '2 threads (s)' '2 ranks (s)' 'Peak (MB)'
while read -r samples probes count censoring data; do
    if [[ $data == skewed ]]; then
        make_study "$samples" "$probes" "$censoring" skewed
    else
        make_study "$samples" "$probes" "$censoring"
    fi
    [[ $data != tied ]] || sed -i '1 { s/,time,/,days,/; s/,months,/,time,/ }' "$work/study/pheno.csv"
    adjust_for "$count"
    peer=$(peer_seconds "$probes")
    RUNS=$((samples * probes < 100000000 ? 7 : 3))
    cells=("$samples" "$probes" "$count" "$censoring" "$data" "$(rounded "$peer")")
    for method in published calibrated; do
        timed "${scan[@]}" --method "$method" --threads 1
        cells+=("$(rounded "$wall")" "$(rounded "$peer / $wall")")
    done
    memory=$(rounded "$peak_mb")
    timed "${scan[@]}" --threads 2
    cells+=("$(rounded "$wall")")
    RUNS=2 timed "${on_two_ranks[@]}" "${scan[@]}" --threads 1 </dev/null
    row "${cells[@]}" "$(rounded "$wall")" "$memory"
done <<'CELLS'
754 100 4 0.6 normal
754 1000 4 0.6 normal
754 10000 4 0.6 normal
754 90000 4 0.6 normal
754 900000 4 0.6 normal
100 10000 4 0.6 normal
100 300000 4 0.6 normal
5000 10000 4 0.6 normal
50000 10000 4 0.6 normal
754 30000 0 0.6 normal
754 30000 13 0.6 normal
754 30000 40 0.6 normal
754 30000 4 0.1 normal
754 30000 4 0.9 normal
754 30000 4 0.6 tied
754 30000 4 0.6 skewed
268 30000 13 0.6 skewed
CELLS
