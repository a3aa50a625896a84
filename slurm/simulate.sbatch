#!/usr/bin/env bash
# A simulation study, which resumes when it is requeued or submitted again.
#   sbatch [--account=A --partition=P] simulate.sbatch --config study.ini --out study
# Options before the script's name override the lines below.
#SBATCH --job-name=coxmed-simulate
#SBATCH --output=%x-%j.log
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=1
#SBATCH --cpus-per-task=8
#SBATCH --mem=8G
#SBATCH --time=02:00:00
#SBATCH --signal=B:USR1@120
#SBATCH --requeue
#SBATCH --open-mode=append

# coxmed-job is in this checkout's build folder, in this installation, or on the PATH.
script=$(squeue --noheader --jobs="$SLURM_JOB_ID" --format=%o)
folder=${script%%/slurm/simulate.sbatch*}
PATH=$folder/build:$folder/../../bin:$PATH exec coxmed-job simulate "$@"
