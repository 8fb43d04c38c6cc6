#!/bin/sh
# Gathers what `rdmawatch diagnose` needs into one file, on a machine that is too old to run it.
# It only reads. Run it as root:
#
#   sh collect.sh > "$(uname -n).txt"
PATH=$PATH:/sbin:/usr/sbin:/usr/local/sbin:/usr/local/ofed/bin
LC_ALL=C
export PATH LC_ALL
SYSFS=${SYSFS:-/sys}
node=$(uname -n)

have() { command -v "$1" >/dev/null 2>&1; }

# The prompt tells diagnose which node and which device the output is about.
run() {
  have "$1" || return 0
  echo "root@$node:~# $*"
  if have timeout; then timeout 60 "$@" 2>&1; else "$@" 2>&1; fi </dev/null
  echo
}

value() { cat "$1" 2>/dev/null; }

# The ports come from sysfs, in ibstatus' form, since the tools may be missing.
echo "root@$node:~# ibstatus"
for port in "$SYSFS"/class/infiniband/*/ports/*; do
  [ -d "$port" ] || continue
  device=${port%/ports/*}
  echo "Infiniband device '${device##*/}' port ${port##*/} status:"
  echo "  default gid: $(value "$port/gids/0")"
  echo "  base lid:    $(value "$port/lid")"
  echo "  sm lid:      $(value "$port/sm_lid")"
  echo "  state:       $(value "$port/state")"
  echo "  phys state:  $(value "$port/phys_state")"
  echo "  rate:        $(value "$port/rate")"
  echo "  link_layer:  $(value "$port/link_layer")"
done

for port in "$SYSFS"/class/infiniband/*/ports/*; do
  [ -d "$port" ] || continue
  number=${port##*/}
  device=${port%/ports/*}
  device=${device##*/}
  [ "$number" = 1 ] && run ibstat "$device"
  if [ "$(value "$port/link_layer")" != Ethernet ] && [ "$(value "$port/state")" = "4: ACTIVE" ]; then
    run ibportstate -C "$device" -P "$number" "$(($(value "$port/lid")))" "$number" query
    run perfquery -C "$device" -P "$number"
  fi
  case $device in
    mlx*) run mlxconfig -d "$device" -e query ;;
  esac
done

run ibdev2netdev
run ip link
run lspci -vv -d 15b3:
run dmesg
[ -r /var/log/opensm.log ] && run tail -n 2000 /var/log/opensm.log
exit 0
