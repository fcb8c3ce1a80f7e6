#!/usr/bin/env bash
# Checks, in a copy of the tree, that "go generate ./..." brings back every generated file, with no C compiler.
set -euo pipefail
cd "$(dirname "$0")/.."
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir "$work/before"
tar --exclude='./.?*' --exclude=./dist -cf - . | tar -C "$work/before" -xf -
cp -R "$work/before" "$work/after"

cd "$work/after"
# What comes from .cu files or cuBLAS needs a toolkit; the command's tests check that it is current.
grep -rlZE --include='*.go' --exclude-dir={testdata,examples,typedtest} '^// Code generated .* DO NOT EDIT\.$' . | xargs -0 rm
find bindings -type d -empty -delete
CGO_ENABLED=0 CUDAGEN_TOOLKIT='' GOFLAGS="$(go env GOFLAGS) -trimpath" go generate ./...
diff -r "$work/before" "$work/after"
