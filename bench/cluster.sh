#!/usr/bin/env bash
# What docs/cluster.md rests on: --dry-run's estimates beside what happens, the stages of a scan, and rank 0's load.
# shellcheck source=bench/common.sh
source "$(dirname "$0")/common.sh"

# study SAMPLES PROBES: sets `inputs` and `scan`.
study() {
    "$coxmed" generate --samples "$1" --probes "$2" --out "$work/study" --overwrite --quiet >/dev/null
    inputs=(--matrix "$work/study/matrix.h5" --pheno "$work/study/pheno.csv" --time time --event event)
    scan=(scan "${inputs[@]}" --exposure exposure --covariates 'z1,z2')
}
recorded() { awk -F'": ' -v key="$1" '$1 ~ "\"" key "$" { value = $2 + 0 } END { print value + 0 }' "$work/out/run.json"; }

# compare NAME ARGUMENT...
compare() {
    local command=("$coxmed" "${@:2}" --out "$work/out" --threads 1 --quiet) plan stages=()
    rm -rf "$work/out"
    plan=$("${command[@]}" --dry-run)
    RUNS=1 timed "${command[@]}"
    row "$1" "$(sed -n 's/^  time *\([0-9]\)/\1/p' <<<"$plan")" "$(rounded "$cpu") s" \
        "$(sed -n 's/^  memory *\(.*\) on rank 0.*/\1/p' <<<"$plan")" "$(rounded "$peak_mb * 1.048576") MB"
    [[ $2 == scan ]] || return 0
    for stage in phenotypes 'latent factors' scan selection correlations tables report; do
        stages+=("$(rounded "$(recorded "$stage") * $cpu / $wall")")
    done
    row "$1" "${stages[@]}" >>"$work/stages"
}

heading 'Job on one core' 'Expected time' 'CPU time' 'Expected memory' 'Peak memory'
for size in 200x500000 754x200000 5000x20000; do
    study "${size%x*}" "${size#*x}"
    compare "scan, ${size#*x} × ${size%x*}" "${scan[@]}"
    compare "scan \`--method published\`, ${size#*x} × ${size%x*}" "${scan[@]}" --method published
done
study 439 22283
compare 'improve, 22283 × 439' improve "${inputs[@]}" --confounder z2 --covariates z1
compare 'simulate, 40 of 10000 × 500' simulate --samples 500 --probes 10000 --replicates 40
compare "simulate \`--method published\`, 40 of 10000 × 500" simulate --samples 500 --probes 10000 --replicates 40 \
    --method published

heading 'CPU seconds' Inputs Factors Scan Selection Correlations Tables Report
cat "$work/stages"

heading 'Probes × samples' Ranks 'Received by rank 0, MB' 'Peak memory of rank 0, MB'
for size in 500x20000 500x200000 2000x20000; do
    study "${size%x*}" "${size#*x}"
    for ranks in 16 64; do
        mpirun --allow-run-as-root --oversubscribe --bind-to none -np $ranks "$coxmed" "${scan[@]}" \
            --method published --keep 100 --out "$work/out" --overwrite --quiet >/dev/null
        row "${size#*x} × ${size%x*}" $ranks "$(rounded "$(recorded rank_0_received_bytes) / 1e6")" \
            "$(recorded rank_0_peak_memory_mb)"
    done
done
