#!/bin/bash
# A sweep or a corpus as independent tasks, which start as cores come free and need no MPI. merge.sbatch follows it.
#
#   array=$(sbatch --parsable [--array=0-63 --cpus-per-task=8] slurm/array.sbatch run|trace SPEC OUT.h5 [OPTION...])
#   sbatch --dependency=afterok:$array slurm/merge.sbatch OUT.h5
#
# To resume, submit the whole array again: finished blocks are skipped.
#
#SBATCH --job-name=ranksweep-array
#SBATCH --array=0-3
#SBATCH --cpus-per-task=1
#SBATCH --time=1:00:00
#SBATCH --signal=B:USR1@60
# ---- Your site: account, partition and modules. Nothing else needs editing. ----
##SBATCH --account=my-project
##SBATCH --partition=cpu
# module load openmpi hdf5
# ----
set -eu
command=${1:?give run or trace} spec=${2:?give the spec} output=${3:?give the output file}

task=$((SLURM_ARRAY_TASK_ID - SLURM_ARRAY_TASK_MIN))/$SLURM_ARRAY_TASK_COUNT
exec ranksweep "$command" "$spec" -o "$output" --task "$task" "${@:4}"
