#!/usr/bin/env bash
# The marginal Cox fits alone on each instruction set, and the whole penalised paths, beside coxph.fit on the same data.
# Usage: bench/kernels.sh    Needs a build with COXMED_BENCHMARKS.
# shellcheck source=bench/common.sh
source "$(dirname "$0")/common.sh"

# kernels TABLE COVARIATES FILTER: lines of a name and the least seconds of an iteration.
kernels() {
    "$(dirname "$coxmed")/bench/kernels" "$1" "$2" --benchmark_filter="$3" --benchmark_min_time=0.05 \
        --benchmark_repetitions=5 --benchmark_format=csv 2>/dev/null |
        awk -F '[/",]+' 'NR > 1 && $3 !~ /_/ { if (!($3 in least)) names[++n] = $3; else if ($6 >= least[$3]) next; least[$3] = $6 }
            END { for (i = 1; i <= n; ++i) print names[i], least[names[i]] / 1e9 }'
}

markers=512
heading '754 samples, 60% censored' 'Instruction set' 'coxph.fit (µs)' 'A fit (µs)' Ratio
for covariates in 4 20; do
    Rscript - "$work/fits.tsv" $((covariates + 1 + markers)) <<'R'
args <- commandArgs(trailingOnly = TRUE)
set.seed(8)
x <- matrix(signif(rnorm(754 * as.integer(args[2])), 6), 754)
study <- data.frame(id = 1:754, time = rexp(754, exp(0.5 * x[, 1])), event = rbinom(754, 1, 0.4), x)
write.table(study, args[1], sep = "\t", quote = FALSE, row.names = FALSE)
R
    peer=$(Rscript "$bench/coxph.R" "$work/fits.tsv" $((covariates + 1)))
    kernels "$work/fits.tsv" $((covariates + 1)) fits/ | while read -r name seconds; do
        row "exposure and $covariates covariates" "${name/AVX3/AVX-512}" "$(rounded "1e6 * $peer")" \
            "$(rounded "1e6 * $seconds / $markers")" "$(rounded "$peer * $markers / $seconds")"
    done
done

references=$bench/../../shared/data/real/penalized
if [[ ! -d $references ]]; then
    echo "The paths are skipped: no reference data in ../shared/data." >&2
    exit
fi
# The time of a path of ncvreg's ncvsurv, in fits of coxph.fit, as it was measured with the reference paths.
declare -A ncvsurv=([synthetic/MCP]=6800 [synthetic/SCAD]=5700 [synthetic/lasso]=3400
    [lusc/MCP]=5000 [lusc/SCAD]=6100 [lusc/lasso]=9300)
heading Input Penalty 'ncvsurv, scaled (ms)' 'Whole path (ms)' Ratio
for input in synthetic lusc; do
    table=$references/${input}_input.tsv.gz
    fit=$(Rscript "$bench/coxph.R" "$table" 3)
    kernels "$table" 3 path/ | while read -r name seconds; do
        peer=$(calculate "${ncvsurv[$input/$name]} * $fit")
        row "$input" "$name" "$(rounded "1000 * $peer")" "$(rounded "1000 * $seconds")" "$(rounded "$peer / $seconds")"
    done
done
