#!/usr/bin/env bash
# Times `coxmed improve` at the paper's size, 22,283 markers x 439 samples, beside the Cox fits alone in R's coxph.fit,
# one core against one core. Then shows the gain from a second core, and the peak memory at 365,307 markers.
# Needs R with survival and rhdf5.
# shellcheck source=bench/common.sh
source "$(dirname "$0")/common.sh"
markers=22283
improve=("$coxmed" improve --matrix "$work/study/matrix.h5" --pheno "$work/study/pheno.csv" --time time --event event
    --confounder z2 --out "$work/out" --quiet)

generate() {
    "$coxmed" generate --samples 439 --probes "$1" --censoring 0.46 --out "$work/study" --overwrite --quiet >/dev/null
}

generate "$markers"
fits=$(Rscript "$bench/improve.R" "$work/study" 3000)
read -r spline marginal <<<"$fits"
peer=$(calculate "$markers * ($spline + $marginal)")
beside_peer() { row "$1" "$(rounded "$cpu")" "$(rounded "$peer / $cpu")" "$2"; }

heading "$markers markers × 439 samples" 'CPU (s)' 'Times as fast as R' Target
row "coxph.fit: $(rounded "1e6 * $spline") µs for a marker's spline model, $(rounded "1e6 * $marginal") µs for its marginal one" \
    "$(rounded "$peer")" '' ''
timed "${improve[@]}" --threads 1 --perturbations 0 --folds 0
beside_peer 'improve, all criteria, no perturbations or folds' 20
timed "${improve[@]}" --threads 1
beside_peer 'improve, with 500 perturbations' 3

alone=$wall
heading 'With 500 perturbations' Seconds Gain
row 'one core' "$(rounded "$alone")" ''
timed "${improve[@]}" --threads 2
row 'two threads' "$(rounded "$wall")" "$(rounded "$alone / $wall")"
timed "${on_two_ranks[@]}" "${improve[@]}" --threads 1
row 'two ranks' "$(rounded "$wall")" "$(rounded "$alone / $wall")"

generate 365307
RUNS=1 timed "${improve[@]}" --threads 1
heading Markers 'CPU (s)' 'Peak (MB)' Target
row 365307 "$(rounded "$cpu")" "$(rounded "$peak_mb")" 400
