#!/usr/bin/env bash
# Installs what toolkits.txt lists into .toolkits/.
# With --optional it leaves out the lines with a "+", except in CI, and a machine that cannot install is only told so.
set -euo pipefail
cd "$(dirname "$0")/.."

unavailable() {
	[[ $optional == --optional && -z ${CI:-} ]] || exit 1
	echo "skipping the tests that need real CUDA headers, the stub driver, NVRTC, nvJitLink or nvFatbin" >&2
	exit 0
}
optional=${1:-}

if [[ $(uname -sm) != "Linux x86_64" ]]; then
	echo "the toolkit packages are for Linux on x86-64" >&2
	unavailable
fi
while read -r -a line; do
	[[ ${line[0]:-#} == \#* ]] && continue
	if [[ ${line[0]} == + ]]; then
		[[ $optional == --optional && -z ${CI:-} ]] && continue
		line=("${line[@]:1}")
	fi
	scripts/conda-install.sh ".toolkits/${line[0]}" "${line[@]:1}" || case $? in
	3) unavailable ;;
	*) exit 1 ;;
	esac
done <scripts/toolkits.txt
