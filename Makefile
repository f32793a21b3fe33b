SHELL := bash

# No test may reach a metadata service or check for updates.
export AWS_EC2_METADATA_DISABLED := true
export CHECKPOINT_DISABLE := 1

# The release's flags, so that tests and releases compile each dependency once.
export CGO_ENABLED := 0
export GOFLAGS := $(sort $(shell go env GOFLAGS) -trimpath)

# Programs from conda-forge are installed here, with micromamba.
export TOOLS ?= /var/tmp/berth-tools
TOOL_PACKAGES := golangci-lint=2.12.2 moto=5.1.22 flask flask-cors kubernetes-server=1.34.3 kubernetes-client etcd opentofu goreleaser=2.11.2 crane=0.21.6 ansible-core=2.20.3
TOOL_PROGRAMS := $(addprefix $(TOOLS)/bin/,golangci-lint moto_server kube-apiserver kubectl etcd tofu goreleaser crane ansible)
export PATH := $(TOOLS)/bin:$(PATH)

# The version of a release, and the image that its Kubernetes files name.
VERSION ?= $(shell git describe --tags --match 'v[0-9]*' --dirty 2>/dev/null || echo v0.0.0-dev)
IMAGE ?= berth-controller:$(VERSION)

LAB := hack/lab/openstack-lab
# on-lab runs a command with the lab up, and stops the lab again unless it was up before.
on-lab = $(LAB) install && { $(LAB) status >/dev/null 2>&1 || trap '$(LAB) down' EXIT; } && \
	$(LAB) up && eval "$$($(LAB) env)" && $(1)

E2E := ./test/contract ./test/lab ./test/moto ./test/kube ./test/tofu ./test/clusterapi ./test/docs ./test/release
# The lab's Neutron is one thread, and these take minutes of it each.
SLOW := ^Test(WholeTree|RollResumes|TwoStacksRace|TwoNICs|RoutedNetwork|ImportWhat|WhatWasDeleted|ControlPlane|Audit|Lab[A-Z]|OnTheLab)

.PHONY: build test lint race sweep property fuzz bench bench-scale e2e lab-sweep aws-account release image install-file clusterctl-files generate tools

build:
	go build -o bin/ ./cmd/...

test:
	go test ./...

lint: tools
	go build ./...
	golangci-lint run

# The suites that drive the engine, the transport and both drivers from many goroutines.
race:
	CGO_ENABLED=1 go test -race -timeout 40m ./internal/engine ./internal/cloud ./internal/cloud/aws ./internal/sandbox ./test/behaviour -skip 'Over100ReplyOrders'

# The crash sweeps at every call and every fault. "go test" takes a sample.
sweep:
	BERTH_SWEEP=all go test -count=1 -timeout 2h -run 'TestSweep$$/$(or $(SCENARIOS),.)' ./test/crash
	BERTH_SWEEP=all go test -count=1 -timeout 1h ./internal/controller

# Random sequences of edits, outside changes and faults. "go test" takes a quick round.
property:
	go test -count=1 -timeout 2h -v ./test/property -rapid.checks=$(or $(CHECKS),1000) -rapid.seed=$(or $(SEED),1000)

# Each fuzz target in turn, for FUZZTIME. FUZZ picks targets by a pattern. "go test" runs only their seeds.
fuzz:
	hack/fuzz '$(or $(FUZZTIME),1m)' '$(or $(FUZZ),.)'

# Real OpenStack, moto, kube-apiserver and OpenTofu, all on 127.0.0.1. Installing the lab needs root on Debian 12.
e2e: tools
	$(call on-lab,go test -tags e2e -count=1 -p 1 -timeout 40m -skip '$(SLOW)' $(E2E))

# The same with the slow tests, every round of each race, and a kill or a dropped reply at each write in turn.
lab-sweep: tools
	$(call on-lab,BERTH_SWEEP=all go test -tags e2e -count=1 -p 1 -timeout 4h $(E2E))

# Berth beside a floor on the lab, for ROUNDS rounds. Run nothing else meanwhile.
bench:
	$(call on-lab,go test -run '^$$' -bench FleetOnLab -benchtime $(or $(ROUNDS),2)x -timeout 2h ./test/bench)

# 100, 1,000 and 10,000 servers on the sandbox.
bench-scale:
	go test -run '^$$' -bench Scale -benchtime 1x -timeout 2h ./test/bench

# Makes billed resources in your own AWS account: see docs/aws.md. CI runs it on the sandbox only.
aws-account:
	go test -tags awsaccount -count=1 -timeout 1h -v ./test/awsaccount

# Every file of a release, in dist/. GoReleaser's snapshot mode publishes nothing and needs no remote.
release: $(TOOLS)/bin/goreleaser
	@[[ '$(VERSION)' =~ ^v[0-9]+\.[0-9]+\.[0-9]+(-[0-9A-Za-z.-]+)?$$ ]] || { echo 'VERSION is "$(VERSION)"; it must be like v0.1.0 or v0.1.0-rc.1' >&2; exit 1; }
	rm -rf dist
	$(MAKE) install-file clusterctl-files OUT=dist VERSION=$(VERSION) IMAGE=$(IMAGE)
	cp hack/release/provider-manifest.json dist/terraform-provider-berth_$(VERSION:v%=%)_manifest.json
	VERSION=$(VERSION) goreleaser release --snapshot --parallelism 1 --timeout 3h --config hack/release/berth.yaml
	VERSION=$(VERSION) goreleaser release --snapshot --parallelism 1 --timeout 3h --config hack/release/provider.yaml
	find dist/.{berth,provider} -maxdepth 1 \( -name "*.tar.gz" -o -name "*.zip" -o -name "*SHA256SUMS" \) -exec mv {} dist \;
	rm -r dist/.{berth,provider}

# Builds the controller's image for ARCH, and pushes it as IMAGE.
image: $(TOOLS)/bin/crane
	hack/image '$(IMAGE)' '$(or $(ARCH),amd64)' '$(TOOLS)/ssl/cacert.pem'

# The controller as one file for kubectl apply.
install-file:
	hack/kubernetes-files install '$(or $(OUT),bin)' '$(VERSION)' '$(IMAGE)'

# The same as a Cluster API provider, with its cluster templates.
clusterctl-files:
	hack/kubernetes-files clusterctl '$(or $(OUT),bin/clusterctl)' '$(VERSION)' '$(IMAGE)'

generate:
	go generate ./...

tools: $(TOOL_PROGRAMS)

$(TOOL_PROGRAMS) &:
	micromamba create -y -q -p $(TOOLS) -c conda-forge $(TOOL_PACKAGES)
