#!/usr/bin/env bash
# Runs a command beside a throwaway one-node Slurm.
# Call it as root under `unshare --net --mount`, so that the daemons see only their own loopback.
set -euo pipefail

state=$(mktemp -d)
chmod 755 "$state"
node=$(hostname -s)
daemons=()
stop() {
  kill "${daemons[@]}" 2>/dev/null || true
  wait
  rm -rf "$state"
}
trap stop EXIT

ip link set lo up
ip address add 127.0.0.2/8 dev lo # Slurm resolves no address on a host that has only 127.0.0.1

mkdir "$state/controller" "$state/node"
mungekey --create --keyfile "$state/key"
printf '%s\n' \
  ClusterName=boldwarp "SlurmctldHost=$node(127.0.0.1)" SlurmUser=root \
  AuthType=auth/munge "AuthInfo=socket=$state/socket" \
  "StateSaveLocation=$state/controller" "SlurmctldPidFile=$state/controller.pid" \
  "SlurmdSpoolDir=$state/node" "SlurmdPidFile=$state/node.pid" \
  ProctrackType=proctrack/linuxproc TaskPlugin=task/none MpiDefault=none \
  SelectType=select/cons_tres SelectTypeParameters=CR_Core SlurmdParameters=config_overrides \
  ReturnToService=2 MinJobAge=900 \
  "NodeName=$node NodeAddr=127.0.0.1 CPUs=2 RealMemory=32000" \
  "PartitionName=main Nodes=ALL Default=YES State=UP" \
  "PartitionName=chosen Nodes=ALL State=UP" >"$state/slurm.conf"
mount --bind "$state" /etc/slurm # the executor plugin drops SLURM_CONF from its jobs

munged --foreground --key-file "$state/key" --socket "$state/socket" \
  --pid-file "$state/munge.pid" --seed-file "$state/munge.seed" >"$state/munge.log" 2>&1 &
daemons+=($!)
timeout 20 sh -c 'until [ -S "$1" ]; do sleep 0.2; done' sh "$state/socket"
slurmctld -D -c >"$state/controller.log" 2>&1 &
daemons+=($!)
slurmd -D >"$state/node.log" 2>&1 &
daemons+=($!)
timeout 60 sh -c 'until sinfo --noheader --format %t 2>/dev/null | grep -q idle; do sleep 1; done' ||
  { tail "$state"/*.log; exit 1; }

BOLDWARP_TEST_SLURM=1 timeout -k 10 600 "$@"
