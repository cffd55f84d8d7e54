#!/bin/bash
# A batch on a running Ray cluster, through the Jobs API. This machine and the cluster need ray[default], and
# every node needs hgsfi-dist.
#
#   export RAY_API_SERVER_ADDRESS=http://HEAD:8265 RAY_AUTH_TOKEN=...
#   jobs/ray_job.sh /data/results/thesis +suite=thesis runs=1000
#
# The folder is on the head node. Submitting the same job again resumes it. The job goes on if this script ends;
# `ray job stop ID` saves and stops it.
set -eu

if [[ ${1:-} != /* ]]; then
    echo "usage: $0 /FOLDER/ON/THE/HEAD [SETTING=VALUE ...]" >&2
    exit 2
fi
exec ray job submit -- python -m hgsfi_dist "${@:2}" "out=$1" cluster.address=auto
