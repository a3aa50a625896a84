#!/usr/bin/env bash
# An improvement screen. 'coxmed improve --dry-run' says what yours needs.
#   sbatch [--account=A --partition=P --nodes=N ...] improve.sbatch --matrix m.h5 --pheno p.csv ... --out results
# The lines below fit any cluster. Options before the script's name override them.
#SBATCH --job-name=coxmed-improve
#SBATCH --output=%x-%j.log
#SBATCH --cpus-per-task=2
#SBATCH --time=01:00:00
#SBATCH --signal=B:USR1@120
#SBATCH --requeue
#SBATCH --open-mode=append

# SLURM runs a copy of this script. coxmed-job is beside $COXMED, in the original's checkout or prefix, or on the PATH.
original=$(squeue --noheader --jobs="$SLURM_JOB_ID" --format=%o)
original=$(realpath -m "${original%%.sbatch*}") top=${original%/slurm/*}
runner=$(PATH=${COXMED:+${COXMED%/*}:}$top/build:$top/../../bin:$PATH type -P coxmed-job)
exec "${runner:?coxmed-job is not found. Add the directory of coxmed to the PATH.}" improve "$@"
