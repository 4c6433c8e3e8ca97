#!/bin/bash
# with-engine.sh FOLDER COMMAND...: runs the command beside a Docker engine that has no route to any other machine.
set -euo pipefail
folder=$1
cgroup=${folder##*/}

if [ $$ != 1 ]; then
  # With the namespaces, the kernel ends every process, mount and network of the engine. Only cgroups outlive them.
  trap 'find /sys/fs/cgroup -depth -type d -path "*/$cgroup*" -exec rmdir {} + 2>/dev/null || true' EXIT
  unshare --net --mount --pid --kill-child --mount-proc "$0" "$@"
  exit
fi

shift
ip link set lo up
mount -t tmpfs run /run
echo '{}' >"$folder/daemon.json"
export DOCKER_HOST=unix:///run/docker.sock
dockerd --config-file="$folder/daemon.json" --data-root="$folder/data" --exec-root=/run/docker \
  --cgroup-parent="/$cgroup" --exec-opt=native.cgroupdriver=cgroupfs --dns=127.0.0.1 >"$folder/engine.log" 2>&1 &
until docker info >/dev/null 2>&1; do
  kill -0 $! 2>/dev/null || { cat "$folder/engine.log" >&2; exit 1; }
  sleep 0.5
done
"$@"
