# Runs the first stage briefly, given the names of the stages' test program and of the cluster.
PERF_RUN=1 PERF_UNCAPPED=1 PERF_SLO_MULTIPLIER=100 PERF_N=20 PERF_CLUSTER_BINARY=$(command -v "$2") \
  "$1" -test.run S0_Framework/plain
