#!/usr/bin/env bash
# Whole scans at the paper's size beside coxph.fit's fits alone, on one core and on two, and the cost of each option.
# Usage: bench/scan.sh [PROBES]
# shellcheck source=bench/scanning.sh
source "$(dirname "$0")/scanning.sh"
probes=${1:-365307}
RUNS=${RUNS:-5}
make_study 754 "$probes" 0.6

stage() { rounded "$(sed -n "s/.*\"$1\": \([0-9.]*\).*/\1/p" "$work/out/run.json" | head -n 1) + 0"; }

heading "$probes x 754" Covariates 'coxph.fit (s)' 'One core (s)' Ratio 'Peak (MB)' 'Gain, 2 threads' 'Gain, 2 ranks'
for count in 4 20; do
    adjust_for "$count"
    peer=$(peer_seconds "$probes")
    for method in published calibrated; do
        timed "${scan[@]}" --method "$method" --threads 2
        threads=$wall
        timed "${on_two_ranks[@]}" "${scan[@]}" --method "$method" --threads 1
        ranks=$wall
        timed "${scan[@]}" --method "$method" --threads 1
        row "\`$method\`" "$count" "$(rounded "$peer")" "$(rounded "$wall")" "$(rounded "$peer / $wall")" \
            "$(rounded "$peak_mb")" "$(rounded "$wall / $threads")" "$(rounded "$wall / $ranks")"
    done
done

adjust_for 4
timed dd if="$work/study/matrix.h5" of=/dev/null bs=192K status=none
reading=$wall
timed "${scan[@]}" --threads 1
plain=$wall
stages=(phenotypes 'latent factors' scan selection correlations tables report)
seconds=()
for name in "${stages[@]}"; do seconds+=("$(stage "$name")"); done
heading Seconds "${stages[@]}" 'dd of the file'
row "\`calibrated\`" "${seconds[@]}" "$(rounded "$reading")"

awk -v n="$probes" 'BEGIN { print "probe,chr,pos,gene"; while (++i <= n) print "M" i "," i % 22 + 1 "," 100 * i ",G" i % 20000 }' \
    >"$work/annotation.csv"
heading Option Seconds 'Times the default'
while read -ra options; do
    RUNS=2 timed "${scan[@]}" --threads 1 "${options[@]/#annotation.csv/$work/annotation.csv}" </dev/null
    row "\`${options[*]}\`" "$(rounded "$wall")" "$(rounded "$wall / $plain")"
done <<'OPTIONS'
--strata site
--entry entry
--weights weight
--cluster family
--strata site --entry entry --weights weight --cluster family
--exposure z5 --exposure z6
--outcome-covariates z5,z6,z7,z8
--factors 10
--ties breslow
--transform standardize
--annotation annotation.csv
--control fdr --fdr-method hdmt
--penalty lasso
--method published --screen exposure
--method published --screen correlation
--method hima
--bootstrap 2
OPTIONS
