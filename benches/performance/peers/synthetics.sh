#!/bin/sh
# Runs the flow in Elastic Synthetics, with no screenshots. It runs one journey at a time.
set -eu
cd "$(dirname "$0")"

exec node node_modules/@elastic/synthetics/dist/cli.js flow.journey.js --screenshots off --no-throttling \
  --playwright-options "{\"executablePath\": \"$SKILLKEEPER_BROWSER\"}"
