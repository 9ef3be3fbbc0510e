#!/usr/bin/env bash
# A Kubernetes control plane, kubelet and kubectl from conda-forge, for test/kubernetes. With --print it only names their folder.
# Debian's containerd, which the guest has, is too old for a later kubelet.
set -euo pipefail

home=${XDG_CACHE_HOME:-$HOME/.cache}/perfcage/kubernetes-1.34
if [ "${1-}" = --print ]; then
  echo "$home/bin"
elif [ ! -x "$home/bin/kubectl" ]; then
  micromamba create -qy -p "$home" --override-channels -c conda-forge kubernetes-server=1.34 kubernetes-node=1.34 kubernetes-client=1.34 etcd
fi
