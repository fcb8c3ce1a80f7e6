#!/usr/bin/env bash
# Usage: conda-install.sh PREFIX NAME=VERSION...
# Makes PREFIX hold these conda-forge packages, without their dependencies. Exits 3 if it needs an installer and has none.
set -euo pipefail
prefix=$1
shift

# An installer records a package only after its last file, so an interrupted install is seen as one.
complete() {
	local package record
	for package; do
		record=("$prefix/conda-meta/${package%%=*}-${package#*=}-"*.json)
		[[ -s ${record[0]} ]] || return 1
	done
}
complete "$@" && exit

installer=$(type -P micromamba || type -P mamba || type -P conda) || {
	echo "cannot install $prefix: none of micromamba, mamba and conda is on the PATH" >&2
	exit 3
}
mkdir -p "$(dirname "$prefix")"
if type -P flock >/dev/null; then
	exec 9<"$(dirname "$prefix")"
	flock 9
	complete "$@" && exit
fi

echo "installing $prefix"
rm -rf "$prefix"
absolute=$(cd "$(dirname "$prefix")" && pwd)/$(basename "$prefix")
if ! log=$("$installer" create --yes --no-deps --prefix "$absolute" --override-channels --channel conda-forge "$@" 2>&1 </dev/null) || ! complete "$@"; then
	rm -rf "$prefix"
	printf '%s\ncannot install %s into %s\n' "$log" "$*" "$prefix" >&2
	exit 1
fi
