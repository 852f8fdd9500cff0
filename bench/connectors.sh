#!/usr/bin/env bash
# Prints the rows a second of each connector and format. Those whose server is not on PATH are left out.
set -euo pipefail
cd "$(dirname "$0")/.."
{
  go test -p 1 -run - -benchtime 300ms -bench . ./connectors/{all,filesystem,redis,socket,webhook}
  go test -run - -benchtime 300ms -bench PostingRows ./e2e
  go test -run - -benchtime 200000x -bench . ./e2e/databases
} | awk '
  /^pkg:/ { sub(/.*\//, "", $2); package = $2; next }
  /^Benchmark/ { for (i = 3; i <= NF; i++) if ($i == "rows/s") printf "%-11s %-45s %15.0f rows/s\n", package, substr($1, 10), $(i - 1); next }
  !/^(goos|goarch|cpu|PASS|ok)/'
