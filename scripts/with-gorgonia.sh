#!/usr/bin/env bash
# Runs a Go tool with the benchmarks' gorgonia/cu rows built in, if the headers and the stub that they need are installed.
set -euo pipefail
toolkit=$(cd "$(dirname "$0")/.." && pwd -P)/.toolkits/12.9/targets/x86_64-linux
if [[ -f $toolkit/include/cuda.h ]]; then
	export GOFLAGS="$(go env GOFLAGS) -tags=gorgonia" CPATH=$toolkit/include LIBRARY_PATH=$toolkit/lib/stubs
fi
exec "$@"
