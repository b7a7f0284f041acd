#!/usr/bin/env bash
# Run `all` on a real SLURM of one node, which has no network, and compare its tables with a local run's.
# Needs root, and Debian's slurm-wlm, munge and iproute2. It leaves nothing behind.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)

if [[ ${1:-} != inside ]]; then
    exec unshare --net --mount --uts --pid --fork --mount-proc --kill-child "$0" inside
fi

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
chmod 755 "$work"
hostname localhost
ip link set lo up
ip addr add 127.0.0.2/8 dev lo
mkdir "$work"/{etc,state,spool,local,cluster}
cat > "$work/etc/slurm.conf" << END
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
AuthType=auth/munge
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0
MinJobAge=86400
StateSaveLocation=$work/state
SlurmdSpoolDir=$work/spool
SlurmctldPidFile=$work/slurmctld.pid
SlurmdPidFile=$work/slurmd.pid
NodeName=localhost NodeAddr=127.0.0.1 CPUs=$(nproc) RealMemory=8000
PartitionName=main Nodes=ALL Default=YES State=UP
END
mount --bind "$work/etc" /etc/slurm
mount -t tmpfs tmpfs /run
mkdir /run/munge
head -c 128 /dev/urandom > "$work/munge.key"
chmod 600 "$work/munge.key"
munged --force --key-file "$work/munge.key" --log-file "$work/munge.log" --seed-file "$work/munge.seed"
slurmctld
slurmd
for _ in $(seq 60); do [[ $(sinfo -h -o %t) == idle ]] && break || sleep 1; done

run_all() {
    "$root/.venv/bin/faceflow" all --configfile "$root/benchmarks/small.yaml" "$@" > run.log 2>&1 || { tail -n 60 run.log; exit 1; }
}
cd "$work/cluster"
# This SLURM has no accounting, without which the default command for a job's status hangs.
run_all --profile profiles/slurm --slurm-status-command squeue --slurm-no-account \
    --slurm-init-seconds-before-status-checks 2 --seconds-between-status-checks 2
echo "SLURM took $SECONDS s. Its jobs by state:"
squeue --noheader --states all --format %T | sort | uniq -c
cd "$work/local"
run_all
cd "$root/benchmarks"
"$root/.venv/bin/python" - "$work" << 'END'
import sys
from pathlib import Path

from harness import find_differing_tables

differing_tables = find_differing_tables(Path(sys.argv[1], "local"), Path(sys.argv[1], "cluster"))
sys.exit(f"These tables differ: {differing_tables}" if differing_tables else print("Every table is that of a local run."))
END
