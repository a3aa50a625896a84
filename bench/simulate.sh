#!/usr/bin/env bash
# Times whole replicates of the paper's design, generation included, beside coxph.fit's 10,000 marginal fits, one core
# against one core. Then shows the gain from a second core, and the peak memory as the replicates grow.
# Needs R with survival and rhdf5.
# shellcheck source=bench/common.sh
source "$(dirname "$0")/common.sh"
simulate=("$coxmed" simulate --out "$work/out" --quiet)

heading Samples 'coxph.fit (ms)' 'Replicate, published (ms)' 'Times as fast as R' Target 'Replicate, calibrated (ms)'
for samples in 300 500 1000; do
    "$coxmed" generate --samples "$samples" --probes 300 --out "$work/$samples" --quiet >/dev/null
    fit=$(Rscript "$bench/coxph.R" "$work/$samples/matrix.h5" "$work/$samples/pheno.csv" z1,z2)
    peer=$(calculate "1e7 * $fit")
    timed "${simulate[@]}" --samples "$samples" --method published --replicates 40 --threads 1
    published=$(calculate "1000 * $cpu / 40")
    timed "${simulate[@]}" --samples "$samples" --method calibrated --replicates 20 --threads 1
    row "$samples" "$(rounded "$peer")" "$(rounded "$published")" "$(rounded "$peer / $published")" 40 \
        "$(rounded "1000 * $cpu / 20")"
done

paper=("${simulate[@]}" --method published --replicates 500)
heading '500 replicates of 300 samples' Seconds Gain Target
timed "${paper[@]}" --threads 1
alone=$wall
row 'one core' "$(rounded "$alone")" '' ''
timed "${paper[@]}" --threads 2
row 'two threads' "$(rounded "$wall")" "$(rounded "$alone / $wall")" 1.9
timed "${on_two_ranks[@]}" "${paper[@]}" --threads 1
row 'two ranks' "$(rounded "$wall")" "$(rounded "$alone / $wall")" 1.9

heading 'Replicates of 100 samples × 20 probes' 'Peak (MB)'
for count in 1000 10000; do
    RUNS=1 timed "${simulate[@]}" --samples 100 --probes 20 --method published --replicates "$count" --threads 1
    row "$count" "$(rounded "$peak_mb")"
done
