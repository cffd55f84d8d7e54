#!/bin/bash
# A batch on Slurm. Activate the environment that has hgsfi-dist, then:
#
#   sbatch jobs/slurm.sbatch +suite=thesis runs=1000
#   sbatch --nodes=4 --cpus-per-task=64 jobs/slurm.sbatch +suite=feynman runs=100 out=results/feynman
#
# Shortly before its time limit, the job saves and requeues itself. A requeued job keeps its number, so it
# finds its folder again and does only what is missing. A job that finished no run is not requeued.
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

out=results/slurm-$SLURM_JOB_ID
job=()
for word; do
    case $word in
    out=* | +out=* | ++out=*) out=${word#*=} ;;
    *) job+=("$word") ;;
    esac
done
job+=("out=$out")

runs_done() { python -m hgsfi_dist status "$out" 2>/dev/null | grep -om1 '[0-9,]* done, ' || echo "0 done, "; }
done_before=$(runs_done)

# The head ends when its input does, and the other nodes end with it.
dismiss_nodes() { if [[ ${head[1]:-} ]]; then eval "exec ${head[1]}>&-" && wait; fi; }

if ((SLURM_JOB_NUM_NODES > 1)); then
    # The token keeps other users of the network out.
    RAY_AUTH_TOKEN=$(python -c 'import secrets; print(secrets.token_hex(32))')
    export RAY_AUTH_TOKEN RAY_AUTH_MODE=token
    coproc head { exec python -m hgsfi_dist.batch.node; }
    read -r address <&"${head[0]}"
    others=$((SLURM_JOB_NUM_NODES - 1))
    srun --nodes="$others" --ntasks="$others" --cpus-per-task="$SLURM_CPUS_PER_TASK" --exclude="$SLURMD_NODENAME" \
        python -m hgsfi_dist.batch.node "$address" &
    job+=("cluster.address=$address")
fi

python -m hgsfi_dist "${job[@]}" &
driver=$! out_of_time=false
set +e
trap 'out_of_time=true; kill -TERM "$driver"' USR1
trap 'kill -TERM "$driver" 2>/dev/null' TERM
# Bash runs a trap during `wait`, which then returns early.
while kill -0 "$driver" 2>/dev/null; do wait "$driver"; done
wait "$driver"
status=$?
trap '' USR1 TERM
dismiss_nodes

if $out_of_time && ((status == 143)); then
    if [[ $(runs_done) == "$done_before" ]]; then
        echo "No run finished within the time limit, so the job is not requeued. Submit it with a longer --time." >&2
    else
        scontrol requeue "$SLURM_JOB_ID"
    fi
fi
exit "$status"
