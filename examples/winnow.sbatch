#!/bin/sh
# Runs a program three times on three nodes, with a fourth as its aggregator:
#
#     sbatch winnow.sbatch ./program ARGUMENT...
#
# Submit it from a directory that all nodes share, with Winnow's bin on PATH.
#
#SBATCH --job-name=winnow
#SBATCH --nodes=4
#SBATCH --ntasks-per-node=1
#SBATCH --exclusive
#SBATCH --time=00:30:00

# pmix suits Open MPI; MPICH takes pmi2. With exec, a signal to this script reaches winnow.
exec winnow run --aggregators 1 --trials 3 --log-dir results -- \
    srun --mpi="${SLURM_MPI_TYPE:-pmix}" "$@"
