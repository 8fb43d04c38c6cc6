#!/bin/sh
# dpkg says "remove" and rpm "0" when this is no upgrade. The data and its user stay.
case $1 in
  remove | 0) systemctl disable --now rdmawatch-agent.service rdmawatch-analyzer.service 2>/dev/null || true ;;
esac
