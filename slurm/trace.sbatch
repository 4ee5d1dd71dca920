#!/bin/bash
# A corpus of traces, one for each legal point of the spec. If it runs out of time, submit it again and it resumes.
#
#   sbatch [--nodes=4 --ntasks=128 --time=2:00:00] slurm/trace.sbatch SPEC OUT.h5 [OPTION...]
#
#SBATCH --job-name=ranksweep-trace
#SBATCH --ntasks=4
#SBATCH --time=2:00:00
#SBATCH --signal=B:USR1@60
# ---- Your site: account, partition and modules. Nothing else needs editing. ----
##SBATCH --account=my-project
##SBATCH --partition=cpu
# module load openmpi hdf5
# ----
set -eu
spec=${1:?give the spec} output=${2:?give the output file}

# The first of srun's plugins that joins the ranks is taken, and --wait ends the job when one has died. With exec, the
# launcher gets Slurm's warning and passes it to the ranks.
launcher=(mpirun --bind-to none)
for mpi in '' pmix pmi2 cray_shasta; do
  candidate=(srun ${mpi:+"--mpi=$mpi"} --wait=30 --cpus-per-task="${SLURM_CPUS_PER_TASK:-1}")
  if timeout 120 "${candidate[@]}" ranksweep ranks &>/dev/null; then launcher=("${candidate[@]}") && break; fi
done
exec "${launcher[@]}" ranksweep trace "$spec" -o "$output" "${@:3}"
