#!/usr/bin/env bash
# formats.sh [PROBES]: a whole scan of each matrix layout, beside the time that the writer's own library needs only to
# load the file. One core each, 754 samples. Writing the files takes 5 minutes and 9 GB at full size, so
# COXMED_BENCH_FILES may name a directory that keeps them. Needs R with HDF5Array and data.table, and Debian's h5py.
# shellcheck source=bench/common.sh
source "$(dirname "$0")/common.sh"
probes=${1:-365307}
files=${COXMED_BENCH_FILES:-$work}/$probes

# rewrite FILE ARRAY [OPTIONS]: stores an expression in the native float32 matrix `x` with h5py.
rewrite() {
    /usr/bin/python3 -c "import h5py, sys
with h5py.File(sys.argv[1]) as native, h5py.File(sys.argv[2], 'w') as out:
    x = native['values'][:]
    out.create_dataset('beta', data=$2, ${3:-})
    for names in 'probes', 'samples': out[names] = native[names][:]" "$files/native.h5" "$files/$1"
}

if [[ ! -f $files/complete ]]; then
    mkdir -p "$files"
    Rscript "$bench/formats.R" write "$files" "$probes"
    "$coxmed" convert --matrix "$files/text.tsv" --out "$files/native.h5" --overwrite --quiet >/dev/null
    rewrite transposed.h5 x.T
    rewrite h5py_gzip.h5 x "compression='gzip'"
    rewrite h5py_shuffle_transposed.h5 x.T "compression='gzip', shuffle=True"
    touch "$files/complete"
fi

time_scan() {
    cat "$files/$1" >/dev/null # into the page cache
    timed "$coxmed" scan --matrix "$files/$1" --pheno "$files/pheno.csv" --time time --event event \
        --exposure exposure --covariates z.1,z.2,z.3,z.4 --threads 1 --quiet --out "$work/out"
}

load_in_r() { Rscript "$bench/formats.R" load "$1"; }
load_in_h5py() {
    /usr/bin/python3 -c "import h5py, sys, timeit
print(timeit.timeit(lambda: h5py.File(sys.argv[1])['beta'][:], number=1))" "$1"
}

# compare LAYOUT FILE PEER LOADER
compare() {
    time_scan "$2"
    local load
    load=$(for _ in $(seq "${RUNS:-3}"); do "$4" "$files/$2"; done | sort -g | sed -n 1p)
    row "$1" "$(rounded "$wall")" "$(rounded "$peak_mb")" "$3" "$(rounded "$load")" "$(rounded "$wall / $load")"
}

heading "Layout, $probes x 754" "Whole scan (s)" "Peak (MB)" "Beside" "Its time (s)" "Ratio"
time_scan native.h5
native=$wall
row "Native" "$(rounded "$wall")" "$(rounded "$peak_mb")" "" "" ""
native_scan() { echo "$native"; }
compare "Contiguous, samples in rows" transposed.h5 "the native scan" native_scan
compare "h5py float32, gzip" h5py_gzip.h5 "h5py's load" load_in_h5py
compare "h5py float32, shuffle and gzip, samples in rows" h5py_shuffle_transposed.h5 "h5py's load" load_in_h5py
compare "HDF5Array" hdf5array.h5 "HDF5Array's load" load_in_r
compare "rhdf5, one chunk" rhdf5.h5 "h5read" load_in_r
compare "Text" text.tsv "fread" load_in_r

parsing=$(awk '$1 == "\"parsing\":" { print $2 + 0 }' "$work/out/run.json")
echo
echo "Of the scan of text, parsing takes $(rounded "$parsing") s."

heading Command 'One core (s)' 'Peak (MB)'
# other LABEL ARGUMENT...
other() {
    timed "$coxmed" "${@:2}" --threads 1 --quiet
    row "$1" "$(rounded "$wall")" "$(rounded "$peak_mb")"
}
for file in text.tsv hdf5array.h5; do
    other "\`inspect\` $file" inspect --matrix "$files/$file" --pheno "$files/pheno.csv"
    other "\`convert\` $file" convert --matrix "$files/$file" --out "$work/out"
done
other "\`generate\`" generate --samples 754 --probes "$probes" --out "$work/out"
