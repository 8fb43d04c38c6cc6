#!/bin/sh
# Slurm's HealthCheckProgram: drains this node for a critical RDMA fault of its own,
# and resumes it once that is gone. It leaves alone a node that anyone else has drained.
#
#   HealthCheckProgram=/etc/rdmawatch/healthcheck.sh
#   HealthCheckInterval=60
#
# Slurm passes no PATH. Settings come from /etc/rdmawatch/config.yaml.
PATH=${PATH:-}:/usr/local/bin:/usr/bin:/bin
node=${SLURMD_NODENAME:?is set by slurmd}
mark="rdmawatch: "

verdict=$(rdmawatch check --for-drain --node "$node")
status=$?
# The agent needs a moment to hear that a lost link is part of an outage.
if [ "$status" = 2 ]; then
  sleep "${RECHECK_SECONDS:-15}"
  verdict=$(rdmawatch check --for-drain --node "$node")
  status=$?
fi
# A warning, or a check that could not see, neither drains nor resumes.
[ "$status" = 0 ] || [ "$status" = 2 ] || exit 0

reason=$(sinfo --noheader --nodes "$node" --format %E) || exit 0
reason=$(echo "$reason" | head -n 1)
case $status:$reason in
  2:none) scontrol update NodeName="$node" State=DRAIN Reason="$mark$verdict" ;;
  0:"$mark"*) scontrol update NodeName="$node" State=RESUME ;;
esac
exit 0
