# Recipes read TOOLKIT, ONLY, COVER and BENCHFLAGS from the environment, so a path or a pattern needs no second quoting.
export TOOLKIT ONLY COVER BENCHFLAGS

LINT_VERSION := 2.12.2
LINT := $(CURDIR)/.tools/lint/bin/golangci-lint

# CI clears this, to run the slow proofs too.
SHORT := -short

# Every target builds with the same flags, and so shares one build cache. With -trimpath, so do the programs that tests
# build in folders of their own. No debug information and less collecting save the compiler a quarter of its time.
export GOFLAGS := $(shell go env GOFLAGS) -trimpath -gcflags=all=-dwarf=false '-toolexec=env GOGC=400'
TEST_FLAGS := -vet=off -ldflags=-w
TESTED := go list -f '{{if or .TestGoFiles .XTestGoFiles}}{{.ImportPath}}{{end}}'

# The packages that cross into C.
CGO_PACKAGES := ./bindings/... ./wrappers/...

.PHONY: generate current test race toolkits lint bench gpu-bundle dist platforms

# Regenerates from the record, with Go alone. TOOLKIT=DIR first adds that installation's headers to it.
generate:
	CGO_ENABLED=0 CUDAGEN_TOOLKIT="$${TOOLKIT:-$$CUDAGEN_TOOLKIT}" go generate .

# Checks that the generated files and the lists of modules are up to date.
current:
	go run ./cmd/cudagen generate --check
	scripts/check-regenerate.sh
	go mod tidy -diff
	go mod tidy -C bench -diff

# Needs Go, gcc and g++. Tests that need a GPU skip without one.
# Vetting, and building the packages that have no tests, are left to "make lint".
test:
	@scripts/toolkits.sh --optional
	go test $(TEST_FLAGS) $(SHORT) $$($(TESTED) ./...)
	$(if $(SHORT),,go test -C bench $(TEST_FLAGS) ./...)

# The race detector and cgo's strictest checks. They need a second build of everything, so "make test" leaves them to CI.
race:
	GOEXPERIMENT=cgocheck2 go test $(TEST_FLAGS) -short -race $(CGO_PACKAGES)

# Installs real headers and libraries into .toolkits/, with micromamba, mamba or conda.
toolkits:
	@scripts/toolkits.sh

# The linter's cache holds absolute paths, and so does the output of cgo, which -trimpath shares between checkouts.
# A finding at another checkout's path would match no exclusion.
lint: export GOLANGCI_LINT_CACHE := $(CURDIR)/.tools/lint-cache
lint: export GOFLAGS += -trimpath=false
lint: export GOGC := 200
lint:
	@scripts/conda-install.sh .tools/lint golangci-lint=$(LINT_VERSION)
	go vet ./...
	go vet -C bench ./...
	"$(LINT)" run ./...
	cd bench && ../scripts/with-gorgonia.sh "$(LINT)" run ./...

# Tests with the other compilers and systems. PLATFORMS='arm64 windows' picks some; the script says what each needs.
platforms:
	@scripts/platforms.sh $(PLATFORMS)

bench:
	go run -C bench . $$BENCHFLAGS

# Writes dist/gpu.tar.xz. ONLY=PATTERN limits it to the folders that match.
# With CGO_ENABLED=0 in the environment it writes dist/gpu-nocgo.tar.xz.
gpu-bundle:
	@scripts/gpu-bundle.sh

# Writes an archive of the cudagen program, its manual and its spec to dist/.
dist:
	@scripts/dist.sh
