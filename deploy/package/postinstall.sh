#!/bin/sh
# Enables and starts nothing. Services that are running move to the new binary.
if systemctl daemon-reload 2>/dev/null; then
  systemctl try-restart rdmawatch-analyzer.service rdmawatch-agent.service || true
fi
