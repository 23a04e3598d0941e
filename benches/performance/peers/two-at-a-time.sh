#!/bin/sh
# Usage: two-at-a-time.sh SCRIPT
# Shares the checks between two copies of a peer that runs one at a time.
set -eu
[ "$CHECKS" -gt 1 ] || exec "$1"

CHECKS=$((CHECKS / 2)) "$1" &
other=$!
CHECKS=$((CHECKS - CHECKS / 2)) "$1"
wait "$other"
