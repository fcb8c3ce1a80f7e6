#!/usr/bin/env bash
# Usage: platforms.sh [--packages] [PLATFORM...]
# Runs the tests of bindings/, wrappers/ and the runtime for each platform, by default all, on a Linux amd64 host.
#   gcc      the installed Go, and gcc
#   clang    the oldest supported Go, and clang; the bindings also without cgo
#   nocgo    the installed Go without cgo
#   vet      no tests: go vet without cgo, for Linux, Windows, macOS and a static build
#   arm64    Linux arm64, under qemu-user, with cgo and without
#   windows  Windows amd64, with mingw-w64, under Wine, with cgo and without
# With --packages it lists the Debian packages that the platforms need and the host lacks.
set -euo pipefail
cd "$(dirname "$0")/.."
oldest_go=1.25.10

# Each need is a program or a file, and the package that has it.
declare -A needs=(
	[gcc]="gcc:gcc"
	[clang]="gcc:gcc clang:clang"
	[arm64]="gcc:gcc aarch64-linux-gnu-gcc:gcc-aarch64-linux-gnu /usr/aarch64-linux-gnu/include/stdio.h:libc6-dev-arm64-cross qemu-aarch64:qemu-user"
	[windows]="gcc:gcc x86_64-w64-mingw32-gcc:gcc-mingw-w64-x86-64-win32 wine:wine wineserver:wine64"
	[nocgo]="gcc:gcc"
	[vet]=
)

missing_packages() {
	local platform need
	for platform; do
		for need in ${needs[$platform]}; do
			[[ $need == /* && -e ${need%:*} ]] || type -P "${need%:*}" >/dev/null || echo "${need#*:}"
		done
	done | sort -u
}

# judge prints a log's counts, and fails unless each test of platforms.txt passed, in the packages that were run.
judge() {
	awk -v platform="$platform" -v run="$1" -v module="$(go list -m)/" -v only="${only:-}" '
		NR == FNR { if (NF && !/^#/ && $1 ~ only && (NF == 2 || index(" " $0 " ", " " platform " "))) wanted[$1 " " $2]; next }
		$1 == "---" && $2 == "PASS:" { passed[$3] }
		/^--- / { count[$2]++ }
		/^(ok  |FAIL)\t/ {
			for (test in passed) delete wanted[substr($2, length(module) + 1) " " test]
			split("", passed)
		}
		END {
			printf "%s: %d passed, %d skipped, %d failed\n", run, count["PASS:"], count["SKIP:"], count["FAIL:"]
			for (test in wanted) { print run ": this must pass, and did not: " test; bad = 1 }
			exit bad
		}' scripts/platforms.txt "$2"
}

# run_tests takes a name for the run, and flags for go test. $only, if set, is a pattern for the packages' folders.
# The whole log, with the reason for each skip, stays in dist/.
run_tests() {
	local log=dist/platforms/$1.log status=0 packages
	packages=$(printf './%s/...\n' internal/rt bindings wrappers | grep -E "${only:-}")
	go version
	go test -short -vet=off -count=1 -timeout=3m -ldflags=-w -v "${@:2}" $packages >"$log" 2>&1 || status=1
	if ((status)); then grep -vE '^(=== | *--- (PASS|SKIP))|no usable GPU' "$log" | grep -B12 -A3 -E '^( *--- FAIL|FAIL|panic:|fatal error:)' | sed 300q; fi
	judge "$1" "$log" && return $status
}

with_cgo() { CGO_ENABLED=1 run_tests "$platform" "$@"; }

without_cgo() {
	local fake=$work/fake-$platform.so
	scripts/shared-fake.sh "$fake"
	chmod a+x "$work" # a test loads it as another user
	CGO_ENABLED=0 CUDAGEN_TEST_FAKE=$fake run_tests "${platform/nocgo/gcc}-nocgo" "$@"
}

run_emulated() {
	CUDAGEN_TEST_CROSS_CC=$3 go test -count=1 -run AnotherPlatform ./gen/conformance
	CUDAGEN_TEST_EXEC=$4 go test -count=1 -exec "env GOOS=$1 GOARCH=$2 CC=$3" -run PassByValue ./gen/conformance
	go build -o "$work/bin/" ./internal/testing/hostcompile
	export GOOS=$1 GOARCH=$2 CC=$3 PATH=$work/bin:$PATH CUDAGEN_TEST_EMULATOR
	CUDAGEN_TEST_EMULATOR=$(type -P "$4")
	with_cgo -exec "$4" "${@:5}"
	without_cgo -exec "$4" "${@:5}"
}

on_gcc() { CC=gcc with_cgo; }

on_clang() {
	scripts/conda-install.sh .tools/go-oldest "go=$oldest_go"
	unset GOROOT
	export PATH=$PWD/.tools/go-oldest/bin:$PATH GOTOOLCHAIN=local CC=clang
	with_cgo
	only='internal/rt|bindings' without_cgo
}

on_arm64() { QEMU_LD_PREFIX=/usr/aarch64-linux-gnu run_emulated linux arm64 aarch64-linux-gnu-gcc qemu-aarch64; }

on_windows() {
	local cc=x86_64-w64-mingw32-gcc
	export WINEPREFIX=$work/wine WINEDEBUG=-all WINEDLLOVERRIDES='mscoree,mshtml,winemenubuilder.exe,winedbg.exe=' DISPLAY='' LC_ALL=C.UTF-8
	mkdir "$WINEPREFIX"
	# The services start here, so that no test inherits them and no test waits for their end.
	wineserver --persistent
	trap 'wineserver --kill; wineserver --wait' EXIT
	wine wineboot --init &>"$work/wineboot.log" || { cat "$work/wineboot.log" && false; }
	local prng=$WINEPREFIX/drive_c/windows/system32/bcryptprimitives.dll
	[[ -e $prng ]] || $cc -shared -o "$prng" scripts/wine-prng.c -ladvapi32
	# The host's compiler must reach the tests' temporary files.
	wine reg add 'HKCU\Environment' /f /v TMP /d "Z:${work//\//\\}" >/dev/null
	run_emulated windows amd64 $cc wine -tags=wine '-ldflags=-w -checklinkname=0'
}

on_nocgo() { CC=gcc without_cgo; }

on_vet() {
	export CGO_ENABLED=0
	local target
	for target in linux/amd64 darwin/arm64 windows/amd64; do
		GOOS=${target%/*} GOARCH=${target#*/} go vet ./...
	done
	GOARCH=arm64 go vet ./internal/rt
	go vet -tags cudagen_static ./internal/rt ./bindings/... ./wrappers/...
	go vet -C bench ./...
}

list=
if [[ ${1:-} == --packages ]]; then list=1 && shift; fi
(($#)) || set -- gcc clang nocgo vet arm64 windows
for platform; do
	[[ -v needs[$platform] ]] || { echo "no platform is called $platform; there are: ${!needs[*]}" >&2 && exit 2; }
done
missing=$(missing_packages "$@" | xargs)
if [[ $list ]]; then echo "$missing" && exit; fi
if [[ $missing ]]; then echo "install these packages first (Debian's names): $missing" >&2 && exit 1; fi

scripts/toolkits.sh
export CI=true # a test that lacks a toolkit or a tool fails, instead of skipping
mkdir -p dist/platforms
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
for platform; do
	start=$SECONDS
	("on_$platform")
	echo "$platform: done in $((SECONDS - start))s"
done
