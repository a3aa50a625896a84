#!/usr/bin/env bash
# A simulation study in parts that are scheduled one by one. A last job merges them.
#   sbatch [--account=A --partition=P --nodes=N ...] simulate-array.sbatch --config study.ini --out study
# The lines below fit any cluster. Options before the script's name override them.
#SBATCH --job-name=coxmed-simulate
#SBATCH --output=%x-%A_%a.log
#SBATCH --array=1-8
#SBATCH --cpus-per-task=2
#SBATCH --time=02:00:00
#SBATCH --signal=B:USR1@120
#SBATCH --requeue
#SBATCH --open-mode=append

# SLURM runs a copy of this script. coxmed-job is beside $COXMED, in the original's checkout or prefix, or on the PATH.
original=$(squeue --noheader --jobs="$SLURM_JOB_ID" --format=%o)
original=$(realpath -m "${original%%.sbatch*}") top=${original%/slurm/*}
runner=$(PATH=${COXMED:+${COXMED%/*}:}$top/build:$top/../../bin:$PATH type -P coxmed-job)
exec "${runner:?coxmed-job is not found. Add the directory of coxmed to the PATH.}" simulate "$@"
