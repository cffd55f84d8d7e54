#!/bin/bash
# A batch on Slurm. Activate the environment that has hgsfi-dist, then:
#
#   sbatch jobs/slurm.sbatch +suite=thesis runs=1000
#   sbatch --nodes=4 --cpus-per-task=64 jobs/slurm.sbatch +suite=feynman runs=100 out=results/feynman
#
# Shortly before its time limit, the job saves and requeues itself. A requeued job keeps its number, so it
# finds its folder again and does only what is missing.
#
#SBATCH --job-name=hgsfi
#SBATCH --nodes=1
#SBATCH --ntasks-per-node=1
#SBATCH --cpus-per-task=16
#SBATCH --mem-per-cpu=1G
#SBATCH --time=04:00:00
#SBATCH --requeue
#SBATCH --open-mode=append
#SBATCH --signal=B:USR1@120
set -eu

job=("$@")
[[ " $* " == *" out="* ]] || job+=("out=results/slurm-$SLURM_JOB_ID")

if ((SLURM_JOB_NUM_NODES > 1)); then
    # The token keeps other users of the network out. Slurm ends Ray's processes with the job.
    RAY_AUTH_TOKEN=$(python -c 'import secrets; print(secrets.token_hex(32))')
    export RAY_AUTH_TOKEN RAY_AUTH_MODE=token RAY_USAGE_STATS_ENABLED=0
    port=$((20000 + SLURM_JOB_ID % 10000))
    head="$(hostname):$port"
    others=$((SLURM_JOB_NUM_NODES - 1))
    node=(ray start --num-cpus="$SLURM_CPUS_PER_TASK" --num-gpus=0)

    "${node[@]}" --head --port="$port" --include-dashboard=false >/dev/null
    srun --nodes="$others" --ntasks="$others" --cpus-per-task="$SLURM_CPUS_PER_TASK" \
        --exclude="$SLURMD_NODENAME" "${node[@]}" --address="$head" --block >/dev/null &
    job+=("cluster.address=$head")
fi

# Bash runs a trap during `wait`, but not during a command in the foreground.
python -m hgsfi_dist "${job[@]}" &
driver=$!
save() { kill -TERM "$driver" && wait "$driver"; }
trap 'save || scontrol requeue "$SLURM_JOB_ID"; exit' USR1
trap 'save; exit' TERM
wait "$driver"
