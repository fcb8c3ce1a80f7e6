#!/usr/bin/env bash
# Usage: gpu-coverage.sh FOLDER
# Reads what "run.sh cover" left in FOLDER, and fails if an exported function of the wrappers never ran.
set -euo pipefail
data=$(cd -- "${1:?usage: gpu-coverage.sh FOLDER}" && pwd)
cd "$(dirname "$0")/.."
module=$(go list -m)
packages=$(go list ./wrappers/... | grep -vE '/(internal/|cudatest$)' | paste -sd,)

# A method counts if its type is exported too. The listing leaves out the types of generic ones, which all are.
go tool covdata func -i "$data" -pkg "$packages" | awk -v module="$module/" '
	$1 == "total" { statements = $NF }
	$2 ~ /^(\*?[A-Z][A-Za-z0-9]*\.)?[A-Z][A-Za-z0-9]*$/ {
		all++
		if ($3 == "0.0%") { print "never ran:", substr($1, length(module) + 1), $2; missed++ }
	}
	END {
		printf "%d of %d exported functions ran, and %s of all statements\n", all - missed, all, statements
		exit missed > 0 || all == 0
	}'
