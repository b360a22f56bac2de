.PHONY: build test lint race fuzz soak bench dist

build:
	go build -o bin/ ./cmd/synch

# Tests and lint share compiled packages, and neither needs debug data.
test lint: export GOFLAGS += -gcflags=all=-dwarf=false

# Installs what is missing, starts throwaway servers, runs every test and stops the servers.
test:
	scripts/with-servers go test -vet=off -count=1 ./...

lint:
	scripts/lint

# The same tests under the race detector, which needs cgo.
race:
	scripts/with-servers go test -race -count=1 -timeout 1h ./...

# Runs each fuzz target in turn, for FUZZTIME.
fuzz:
	scripts/fuzz $(FUZZFLAGS)

# The same tests with many more random cases and kills.
soak:
	SYNCH_SOAK=1 scripts/with-servers go test -count=1 -timeout 2h ./...

# ONLY=REGEXP chooses among the benchmarks.
bench: build
	DURABLE=1 scripts/with-servers scripts/bench -only '$(ONLY)'

# Binaries and packages for machines with no network, in dist/. TARGETS="linux/amd64 …" chooses among them.
dist:
	scripts/dist $(TARGETS)
