PREFIX ?= /usr/local
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
PLATFORMS ?= linux-amd64 linux-arm64 darwin-amd64 darwin-arm64
PACKAGES ?= ./...
# The packages, and the end-to-end tests, in which goroutines share work.
RACE_PACKAGES ?= ./importers/source ./importers/scratch ./pg ./pipeline/... $(addprefix ./cmd/crumbs/tests/,imports backfill nightly backup)

# It is not named default.pgo, which would have every `go build` and `go test` compile all packages anew.
PROFILE = cmd/crumbs/imports.pgo
BUILD = CGO_ENABLED=0 go build -trimpath -pgo $(PROFILE) -ldflags "-s -w -X main.version=$(VERSION)"

.PHONY: build install demo test race lint bench profile dist clean

build:
	$(BUILD) -o bin/crumbs ./cmd/crumbs

# sudo's PATH seldom has Go; `make && sudo make install` then takes the binary as built.
install: $(if $(shell command -v go),build,bin/crumbs)
	install -d "$(DESTDIR)$(PREFIX)/bin"
	install -m 755 bin/crumbs "$(DESTDIR)$(PREFIX)/bin/crumbs"

bin/crumbs:
	@echo "Go was not found: run make as yourself first." >&2; exit 1

demo: build
	@scripts/need postgres
	bin/crumbs demo

# The end-to-end tests all drive one binary. Go's test cache cannot see it, hence -count=1.
test:
	@scripts/need postgres ps openssl faketime
	@scripts/need minio || echo "The tests of buckets will be skipped." >&2
	@scripts/need --advise chromium pgbouncer postgis ogrinfo
	go build $(RACE) -ldflags "-s -w" -o bin/test$(RACE)/crumbs ./cmd/crumbs
	CRUMBS_TEST_SECOND_PG_BIN="$$(scripts/second-postgres)" CRUMBS_TEST_BINARY="$(CURDIR)/bin/test$(RACE)/crumbs" go test $(RACE) -count=1 $(TESTFLAGS) $(PACKAGES)

race:
	@scripts/need gcc
	CGO_ENABLED=1 $(MAKE) test RACE=-race PACKAGES="$(RACE_PACKAGES)"

# A cache shared with another clone names that clone's files, and then misses their nolint lines.
lint:
	go vet ./...
	GOLANGCI_LINT_CACHE="$(CURDIR)/bin/lint-cache" scripts/pinned golangci-lint run --allow-parallel-runners ./...

bench: build
	@scripts/need postgres gpsbabel ogr2ogr
	@scripts/need minio || echo "The bucket will be left out." >&2
	go run ./cmd/bench $(BENCHFLAGS)

profile:
	CGO_ENABLED=0 GODEBUG=asyncpreemptoff=1 go test -trimpath -run '^$$' -bench DryRun -benchtime 12s -cpuprofile $(PROFILE) -o bin/ingest.test ./pipeline/ingest

dist: build
	rm -rf dist
	for platform in $(PLATFORMS); do \
		GOOS=$${platform%-*} GOARCH=$${platform#*-} $(BUILD) -o dist/crumbs-$$platform ./cmd/crumbs || exit; \
	done
	scripts/package "$(VERSION)" $(patsubst linux-%,%,$(filter linux-%,$(PLATFORMS)))

clean:
	rm -rf bin dist
