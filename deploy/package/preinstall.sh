#!/bin/sh
# The analyzer's user must exist before the files of its group are unpacked.
set -e
getent group rdmawatch >/dev/null || groupadd --system rdmawatch
getent passwd rdmawatch >/dev/null ||
  useradd --system --gid rdmawatch --home-dir /var/lib/rdmawatch --no-create-home --shell /usr/sbin/nologin rdmawatch
