#!/bin/bash
# On one core: merges the parts if that is still to do, prints a summary, and writes the report page OUT.html.
# It follows any of the other scripts.
#
#   sbatch --dependency=afterok:JOB slurm/merge.sbatch OUT.h5 [--force]
#
#SBATCH --job-name=ranksweep-merge
#SBATCH --ntasks=1
#SBATCH --time=1:00:00
#SBATCH --kill-on-invalid-dep=yes
# ---- Your site: account, partition and modules. Nothing else needs editing. ----
##SBATCH --account=my-project
##SBATCH --partition=cpu
# module load openmpi hdf5
# ----
set -eu
output=${1:?give the output file}

if [[ -d $output.parts ]]; then ranksweep merge "$output" "${@:2}"; fi
ranksweep-report summary "$output"
ranksweep-report html "$output" -o "${output%.h5}.html" "${@:2}"
