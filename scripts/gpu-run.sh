#!/usr/bin/env bash
# The run.sh of the GPU bundle.
set -uo pipefail

usage() {
	cat >&2 <<'END'
usage: run.sh test     [PATTERN [TEST FLAG...]]   the tests and examples whose folder matches PATTERN
       run.sh sanitize [PATTERN [TEST FLAG...]]   the same under compute-sanitizer, with its leak check
       run.sh cover    FOLDER                     the same without the fake driver, leaving coverage data in FOLDER
       run.sh bench    [FLAG...]                  the benchmarks

TIMEOUT  seconds for each program (default 100; 300 for sanitize and bench)
JOBS     programs at a time (default 4)
TOOL     compute-sanitizer's tool, such as racecheck (default memcheck)
VERBOSE  if set, print the output of programs that pass too
END
	exit 2
}

mode=${1:-}
launcher=() pattern=. kinds='test|example' flags=("${@:3}")
case $mode in
test) pattern=${2:-.} timeout=${TIMEOUT:-100} ;;
sanitize)
	pattern=${2:-.} timeout=${TIMEOUT:-300}
	sanitizer=$(PATH=$PATH:${CUDA_HOME:-/usr/local/cuda}/bin type -P compute-sanitizer) || sanitizer=compute-sanitizer
	# Tests provoke API errors on purpose, and run their faulting kernels in child processes.
	launcher=("$sanitizer" --tool "${TOOL:-memcheck}" --error-exitcode 99 --require-cuda-init no --target-processes application-only)
	[[ ${TOOL:-memcheck} == memcheck ]] && launcher+=(--leak-check full --report-api-errors no)
	;;
cover)
	mkdir -p -- "${2:-}" && GOCOVERDIR=$(cd -- "$2" && pwd) || usage
	export GOCOVERDIR CUDAGEN_TEST_COVER_GPU=1
	timeout=${TIMEOUT:-100} flags=(-test.short '-test.skip=/^fake$' "-test.gocoverdir=$GOCOVERDIR")
	;;
bench) kinds=bench timeout=${TIMEOUT:-300} flags=("${@:2}") VERBOSE=1 ;;
*) usage ;;
esac
jobs=${JOBS:-4}
[[ $timeout =~ ^[1-9][0-9]*$ && $jobs =~ ^[1-9][0-9]*$ ]] || usage

cd "$(dirname "$0")" || exit
export CUDAGEN_REQUIRE_GPU=1
[[ -e fake.so ]] && export CUDAGEN_TEST_FAKE=$PWD/fake.so
unset CI # here a test that needs Go or the toolkit packages may skip
work=$(mktemp -d) || exit
trap 'rm -rf "$work"' EXIT

# run runs one program, and leaves its report and its counts in files that start with $3.
run() {
	local kind=$1 folder=$2 log=$3.log began=$SECONDS args=() status passed=0 failed=0 skipped=0 verdict=ok note=
	case $kind in
	test) args=(-test.v "-test.timeout=${timeout}s" "${flags[@]}") ;;
	bench) args=("${flags[@]}") ;;
	esac
	# A test's own limit comes first, because it prints the goroutines.
	(cd "$folder" && timeout --kill-after=5 $((timeout + 2)) "${launcher[@]}" "./${folder##*/}.bin" "${args[@]}") >"$log" 2>&1 </dev/null
	status=$?

	if [[ $kind == test ]]; then
		passed=$(grep -ac '^--- PASS' "$log") failed=$(grep -ac '^--- FAIL' "$log") skipped=$(grep -ac '^--- SKIP' "$log")
	elif [[ $kind == example && $status == 77 ]]; then
		status=0 skipped=1 verdict=skip note=": $(tail -n 1 "$log")"
	elif ((status == 0)); then
		passed=1
	fi
	if ((status != 0 || failed > 0)); then
		verdict=FAIL failed=$((failed > 0 ? failed : 1)) note=": exit status $status"
		((status == 124 || status == 137)) && note=": killed after ${timeout}s"
	fi

	echo "$passed $failed $skipped" >"$3.counts"
	{
		if [[ ${VERBOSE:-} ]]; then
			cat "$log"
		elif [[ $verdict == FAIL ]]; then
			grep -avE '^(=== (RUN|PAUSE|CONT|NAME)| *--- (PASS|SKIP))' "$log" |
				awk '{ line[NR] = $0 } END { for (i = 1; i <= NR; i++) if (i <= 60 || i > NR - 20) print "    " line[i]; else if (i == 61) print "    ..." }'
		fi
		[[ $kind == test ]] && note=" ($passed passed, $failed failed, $skipped skipped)$note"
		printf '%-4s %s %ds%s\n' "$verdict" "$folder" $((SECONDS - began)) "$note"
	} >"$3.report"
	cat "$3.report"
}

started=0
while read -r kind folder; do
	[[ $kind =~ ^($kinds)$ && $folder =~ $pattern && $mode:$folder != cover:wrappers/cudatest ]] || continue
	((started++ >= jobs)) && wait -n
	run "$kind" "$folder" "$work/$started" &
done <programs
wait

if ((started == 0)); then
	echo "nothing in this bundle matches: $*"
	echo "0 passed, 1 failed, 0 skipped"
	exit 1
fi
awk -v started="$started" '{ p += $1; f += $2; s += $3 }
	END { f += started - NR; printf "%d passed, %d failed, %d skipped\n", p, f, s; exit f > 0 || p + s == 0 }' "$work"/*.counts
