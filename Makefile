SHELL := bash

# No test may reach a metadata service or check for updates.
export AWS_EC2_METADATA_DISABLED := true
export CHECKPOINT_DISABLE := 1

# Programs from conda-forge are installed here, with micromamba.
TOOLS ?= $(or $(TMPDIR),/var/tmp)/berth-tools
export PATH := $(TOOLS)/bin:$(PATH)

LAB := hack/lab/openstack-lab
# on-lab runs a command with the lab up, and stops the lab again unless it was up before.
on-lab = $(LAB) install && { $(LAB) status >/dev/null 2>&1 || trap '$(LAB) down' EXIT; } && \
	$(LAB) up && eval "$$($(LAB) env)" && $(1)

.PHONY: build test lint race sweep property e2e lab-sweep generate

build:
	go build -o bin/ ./cmd/...

test:
	go test ./...

lint: $(TOOLS)/bin/golangci-lint
	go vet -tags e2e ./...
	golangci-lint run

race:
	go test -race ./...

# The crash sweep at every call and every fault. "go test" takes a sample.
sweep:
	BERTH_SWEEP=all go test -count=1 -timeout 1h -v -run 'TestSweep$$/$(or $(SCENARIOS),.)' ./test/crash | grep -Ev '^ *(=== |--- PASS.*/.*/)'; \
		exit $${PIPESTATUS[0]}

# Random sequences of edits, outside changes and faults. "go test" takes a quick round.
property:
	go test -count=1 -timeout 2h -v ./test/property -rapid.checks=$(or $(CHECKS),1000) -rapid.seed=$(or $(SEED),2)

# Real OpenStack and moto, both on 127.0.0.1. Installing the lab needs root on Debian 12.
e2e: $(TOOLS)/bin/moto_server
	$(call on-lab,go test -tags e2e -count=1 -p 1 -timeout 40m ./test/contract ./test/lab ./test/moto)

# The real binary, killed at each write in turn or with that write's reply dropped.
lab-sweep:
	$(call on-lab,BERTH_SWEEP=all go test -tags e2e -count=1 -timeout 2h -v -run TestKillSweep ./test/lab)

generate:
	go generate ./...

$(TOOLS)/bin/golangci-lint $(TOOLS)/bin/moto_server &:
	micromamba create -y -q -p $(TOOLS) -c conda-forge golangci-lint=2.12.2 moto=5.1.22 flask flask-cors
