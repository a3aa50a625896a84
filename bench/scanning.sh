# shellcheck shell=bash disable=SC2034  # the variables are for the scripts that source this one
# What the benchmarks of `scan` share.
# shellcheck source=bench/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

# make_study SAMPLES PROBES CENSORING [skewed]
make_study() {
    "$coxmed" generate --samples "$1" --probes "$2" --censoring "$3" --seed 8 --out "$work/study" --overwrite --quiet \
        >/dev/null
    Rscript "$bench/enrich.R" "$work/study" "${@:4}"
}

# adjust_for COUNT: sets `scan` to a command that lacks only --threads, and `covariates` to the list that it names.
adjust_for() {
    covariates=$(seq --separator , --format 'z%g' "$1")
    scan=("$coxmed" scan --matrix "$work/study/matrix.h5" --pheno "$work/study/pheno.csv" --time time --event event
        --exposure exposure ${covariates:+--covariates "$covariates"} --out "$work/out" --quiet)
}

# peer_seconds PROBES: what coxph.fit needs for that many of the marginal fits of `scan`.
peer_seconds() {
    calculate "$1 * $(Rscript "$bench/coxph.R" "$work/study/matrix.h5" "$work/study/pheno.csv" "$covariates")"
}
