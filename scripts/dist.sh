#!/usr/bin/env bash
# Packs the cudagen program, its manual, the examples and its spec into cudagen-VERSION-OS-ARCH.tar.gz,
# in the given folder or in dist/. GOOS and GOARCH choose another platform.
set -euo pipefail
mkdir -p -- "${1:-$(dirname "$0")/../dist}"
out=$(cd -- "${1:-$(dirname "$0")/../dist}" && pwd)
cd "$(dirname "$0")/.."
export CGO_ENABLED=0 # so that the program does not depend on the version of this host's C library

stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
program=$stage/cudagen$(go env GOEXE)
go build -trimpath -buildvcs=auto -ldflags='-s -w' -o "$program" ./cmd/cudagen

# Go takes the version from the tag or the commit; without a repository it is "(devel)".
version=$(go version -m "$program" | awk '$1 == "mod" { print $3 }' | tr -d '()')
name=cudagen-$version-$(go env GOOS)-$(go env GOARCH)
top=$stage/$name
mkdir "$top"
mv "$program" "$top/"
cp -R LICENSE README.md CHANGELOG.md docs spec "$top/"
rm "$top/spec/spec.go"

# The manual is read with no checkout at hand, so what it links to comes along. internal/release tests every link.
linked=(examples scripts/platforms.txt scripts/toolkits.txt wrappers/algo/kernels wrappers/jit/testdata/version*.jit)
tar --exclude=__pycache__ -cf - "${linked[@]}" | tar -C "$top" -xf -

# The terms of the code that is linked in travel with it.
{
	echo "go $(go env GOROOT)"
	go list -deps -f '{{with .Module}}{{if not .Main}}{{.Path}} {{.Dir}}{{end}}{{end}}' ./cmd/cudagen | sort -u
} | while read -r module folder; do
	mkdir -p "$top/licenses/$module"
	find "$folder/" -maxdepth 1 -type f \( -iname 'licen[sc]e*' -o -iname 'notice*' -o -iname 'copying*' \) \
		-exec install -m 644 {} "$top/licenses/$module/" \;
done

tar -C "$stage" -czf "$stage/archive" "$name"
mv "$stage/archive" "$out/$name.tar.gz"
echo "$out/$name.tar.gz"
