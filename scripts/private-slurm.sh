#!/usr/bin/env bash
# private-slurm.sh [COMMAND...]: starts a SLURM of three nodes on this machine, runs the command (or a shell) against
# it, and stops it. It has network and process namespaces of its own, so nothing else can reach it and nothing of it
# stays behind. Exits with 77 if it cannot run here.
set -euo pipefail
PATH=$PATH:/usr/sbin

if (($$ != 1)) || [[ ${1-} != --inside ]]; then
    isolate=(unshare --net --pid --fork --mount-proc --kill-child)
    if ((EUID != 0)) || ! hash slurmctld slurmd sbatch munged ip 2>/dev/null || ! "${isolate[@]}" true; then
        echo "A private SLURM needs root, namespaces, and the packages slurmctld slurmd slurm-client munge iproute2." >&2
        exit 77
    fi
    exec "${isolate[@]}" "$BASH" "$0" --inside "$@"
fi
shift

unset "${!SLURM_@}" "${!SBATCH_@}"
ip link set lo up
ip address add 127.0.0.2/8 dev lo # with 127.0.0.1 alone, getaddrinfo finds no address for the daemons
state=$(mktemp -d)
daemons=()
stop() {
    kill "${daemons[@]}" || true
    wait
    rm -rf "$state"
}
trap stop EXIT
chmod 755 "$state"
mkdir "$state"/{controller,{spool,tmp}-n{1,2,3}}

export SLURM_CONF=$state/slurm.conf
cat >"$SLURM_CONF" <<CONF
ClusterName=private
SlurmctldHost=$(hostname -s)(127.0.0.1)
SlurmUser=root
AuthInfo=socket=$state/munge.socket,cred_expire=5
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
DefMemPerCPU=1000
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
StateSaveLocation=$state/controller
SlurmdSpoolDir=$state/spool-%n
TmpFS=$state/tmp-%n
SlurmctldPidFile=$state/controller.pid
SlurmdPidFile=$state/%n.pid
NodeName=n[1-3] NodeHostname=$(hostname -s) NodeAddr=127.0.0.1 Port=[17001-17003] CPUs=16 RealMemory=32000
PartitionName=private Nodes=ALL Default=YES State=UP
CONF

daemon() {
    "${@:2}" &>"$state/$1.log" &
    daemons+=($!)
}
await() {
    for _ in {1..300}; do
        "$@" && return
        sleep 0.1
    done
    tail "$state"/*.log >&2
    return 1
}
all_idle() { [[ $(sinfo --noheader --states=idle --format=%D) == 3 ]]; }

mungekey --create --keyfile="$state/munge.key"
daemon munge munged --foreground --key-file="$state/munge.key" --socket="$state/munge.socket" \
    --pid-file="$state/munge.pid" --seed-file="$state/munge.seed"
await test -S "$state/munge.socket"
daemon controller slurmctld -D
for node in n1 n2 n3; do daemon $node slurmd -D -N $node; done
await all_idle

# The nodes share one host name, which would mislead Open MPI's shared-memory transport.
export OMPI_MCA_btl=self,tcp OMPI_MCA_btl_tcp_if_include=lo OMPI_MCA_oob_tcp_if_include=lo
"${@:-$BASH}"
