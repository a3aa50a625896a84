#!/usr/bin/env bash
# Builds coxmed, generates a study with known mediators in build/demo, and scans it.
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

scripts/build.sh
set -x
build/coxmed generate --samples 754 --probes 20000 --out build/demo/study --overwrite
build/coxmed scan --matrix build/demo/study/matrix.h5 --pheno build/demo/study/pheno.csv --time time --event event \
    --exposure exposure --covariates z1,z2 --out build/demo/results --overwrite
