# shellcheck shell=bash
# What the tests of an installed rdmawatch share. They run in an empty directory, with it on the PATH.

fail() { echo "${0##*/}: $*" >&2; exit 1; }

daemons=()

# start runs a daemon, with its output in daemons.log.
start() {
  "$@" >>daemons.log 2>&1 &
  daemons+=($!)
}

stop_daemons() {
  local i status=0
  for ((i = ${#daemons[@]} - 1; i >= 0; i--)); do
    { kill "${daemons[i]}" && wait "${daemons[i]}"; } || status=1
  done
  daemons=()
  return $status
}

# await TEXT ARGS... runs rdmawatch until it prints TEXT.
await() {
  local text=$1 deadline=$((SECONDS + 90)) output
  shift
  until output=$(rdmawatch "$@" 2>&1) && [[ $output == *"$text"* ]]; do
    ((SECONDS < deadline)) || fail "rdmawatch $* never printed $text, but: $output; the daemons said: $(cat daemons.log)"
    sleep 0.2
  done
}

port=sys/devices/pci0000:00/0000:5e:00.0/infiniband/mlx5_0/ports/1

# make_node writes a healthy node, and prints the settings that keep rdmawatch to it and to loopback.
make_node() {
  mkdir -p "$port" sys/class/infiniband
  ln -s "../../../${port%/ports/1}" sys/class/infiniband/mlx5_0
  echo '4: ACTIVE' >"$port/state"
  echo '5: LinkUp' >"$port/phys_state"
  echo '100 Gb/sec (4X EDR)' >"$port/rate"
  echo InfiniBand >"$port/link_layer"
  : >kmsg
  printf '%s\n' 'node: n001' "sysfs: $PWD/sys" "kmsg: $PWD/kmsg" 'journal: "off"' 'slurm: false' 'vendor_tools: false' 'probes: false' \
    'nats_listen: 127.0.0.1:0' 'http_listen: 127.0.0.1:0'
}

# main_job has a running agent find a fault, and diagnose another.
main_job() {
  await mlx5_0 ports
  await '[]' incidents list --json
  echo '25 Gb/sec (1X EDR)' >"$port/rate"
  await link.width-degraded incidents list

  local report status=0
  report=$(printf "CA 'mlx4_0'\n Port 1:\n State: Initializing\n Physical state: LinkUp\n" | rdmawatch diagnose -) || status=$?
  [[ $status = 1 && $report == *sm.missing* ]] || fail "diagnose ended with $status, and said: $report"
}

expect_commit() {
  [[ $(rdmawatch version) == *"$1"* ]] || fail "$(rdmawatch version) does not name the commit $1"
}
