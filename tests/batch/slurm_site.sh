#!/bin/bash
# A Slurm site of two nodes and two users, as the first process of new namespaces. It ends when its input does.
#
#   slurm_site.sh WORK FOLDER...
#
# The users find WORK at /mnt, and can read each FOLDER where it is. /tmp and /run are the site's own.
set -eu
[[ $$ == 1 && $(ip -o link | wc -l) == 1 ]] || { echo "run this only in new namespaces" >&2 && exit 1; }

ip link set lo up
ip address add 127.0.0.2/8 dev lo # Slurm's look-ups fail on a host whose only address is 127.0.0.1
hostname control
mount --bind "$1" /mnt
mount -t tmpfs -o mode=755 site /run
shift

for folder; do
    mkdir -p "/run/kept$folder"
    mount --bind -o ro "$folder" "/run/kept$folder"
done
cd /
mount -t tmpfs site /tmp
mount -t tmpfs site /dev/shm
mount -t tmpfs -o mode=755 site /root # Python may be in there
for folder; do
    mkdir -p "$folder"
    mount --bind "/run/kept$folder" "$folder"
done

extend() { cat "$1" - >"/run/${1##*/}" && mount --bind "/run/${1##*/}" "$1"; }
extend /etc/hosts <<<"127.0.0.1 control node1 node2"
extend /etc/passwd <<<$'first:x:61001:61001::/mnt/first:/bin/sh\nsecond:x:61002:61002::/mnt/second:/bin/sh'
extend /etc/group <<<$'first:x:61001:\nsecond:x:61002:'
chmod 755 /mnt
for user in first second; do install -d -o $user -g $user /mnt/$user; done

mkdir -p /run/munge /run/slurm/{state,node1,node2}
export SLURM_CONF=/run/slurm/slurm.conf
cat >$SLURM_CONF <<END
ClusterName=test
SlurmctldHost=control
AuthInfo=cred_expire=20
StateSaveLocation=/run/slurm/state
SlurmdSpoolDir=/run/slurm/%n
SlurmctldPidFile=/run/slurm/control.pid
SlurmdPidFile=/run/slurm/%n.pid
SlurmctldLogFile=/mnt/control.log
SlurmdLogFile=/mnt/%n.log
MailProg=/bin/true
MessageTimeout=60
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SchedulerParameters=sched_interval=2
SlurmdParameters=config_overrides
NodeName=node1 Port=6821 CPUs=2 RealMemory=4096
NodeName=node2 Port=6822 CPUs=2 RealMemory=4096
PartitionName=all Nodes=ALL Default=YES
END

mungekey --create --keyfile=/run/munge/key
munged --force --key-file=/run/munge/key --log-file=/mnt/munge.log --seed-file=/run/munge/seed
slurmctld
for node in node1 node2; do unshare --uts sh -c "hostname $node && slurmd -N $node"; done
echo ready
cat
