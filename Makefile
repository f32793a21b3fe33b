SHELL := bash

# No test may reach a metadata service or check for updates.
export AWS_EC2_METADATA_DISABLED := true
export CHECKPOINT_DISABLE := 1

# The release's flags, so that tests and releases compile each dependency once.
export CGO_ENABLED := 0
export GOFLAGS := $(sort $(shell go env GOFLAGS) -trimpath)

# Programs from conda-forge are installed here, with micromamba.
export TOOLS ?= /var/tmp/berth-tools
TOOL_PACKAGES := golangci-lint=2.12.2 moto=5.1.22 flask flask-cors kubernetes-server=1.34.3 kubernetes-client etcd opentofu goreleaser=2.11.2 crane=0.21.6 ansible-core=2.20.3 kubernetes-helm=4.2.0
TOOL_PROGRAMS := $(addprefix $(TOOLS)/bin/,golangci-lint moto_server kube-apiserver kubectl etcd tofu goreleaser crane ansible helm)
export PATH := $(TOOLS)/bin:$(PATH)

# The version of a release, and the image that its Kubernetes files name.
VERSION ?= $(shell git describe --tags --match 'v[0-9]*' --dirty 2>/dev/null || echo v0.0.0-dev)
IMAGE ?= berth-controller:$(VERSION)

# The last release, whose stacks today's binary must take as they are.
RELEASED := 0ecaa809c02c575a0ce8df5d99cb0db08e8d34c6
RELEASED_PROGRAMS := $(addprefix bin/released/,berth berth-controller terraform-provider-berth)

# on-lab runs a command on a new instance of a lab. That has no route out, so the modules come first.
on-lab = go mod download && hack/lab/lab $(1) fresh $(2)

E2E := go test -tags e2e -count=1 -timeout $(if $(BERTH_SWEEP),4h,40m)
FRONT_ENDS := ./test/kube ./test/tofu ./test/clusterapi
# These are the front ends' tests that need a lab.
FRONT_ENDS_ON_LAB := OnTheLab|Lab[A-Z]
# These need Cluster API's own programs, and are left to real-nodes.
REAL_NODES := Providers
# CI leaves these to lab-sweep, since each takes minutes of a lab's one Neutron process.
SLOW := ZedListeners|LabTakesOver|ZedWholeTree|RollResumes|TwoStacksRace|TwoNICs|ImportWhat|RangesCome|WhatWasDeleted|ControlPlane|Audit|LabLoses|LabReadsLittle|RollLosesNo|VolumeKeepsItsID|ZedRoutedNetwork
SLOW_ON_ZED := $(SLOW)|ThreeApplies|PoolBorrows|KillSweep

.PHONY: build test lint race sweep property fuzz bench bench-scale e2e e2e-local e2e-ovn e2e-zed on-ovn on-zed lab-sweep real-nodes aws-account release image install-file chart clusterctl-files generate tools

build:
	go build -o bin/ ./cmd/...

test:
	go test ./...

lint: tools
	go build ./...
	golangci-lint run

# The suites that drive the engine, the transport, both drivers, the controller and the provider from many goroutines.
race: export CGO_ENABLED := 1
race: export GOFLAGS += -race
race: tools
	go test -timeout 40m ./internal/engine/... ./internal/pace ./internal/cloud ./internal/cloud/aws ./internal/sandbox ./internal/controller/... ./test/behaviour \
		-skip 'Over100ReplyOrders|TestSweep|ThousandServers'
	$(E2E) -run 'ResourcesShareTheirReads|ASetScalesAndRolls' ./test/tofu

# The crash sweeps at every call and every fault. "go test" takes a sample.
sweep:
	BERTH_SWEEP=all go test -count=1 -timeout 2h -run 'TestSweep$$/$(or $(SCENARIOS),.)' ./test/crash
	BERTH_SWEEP=all go test -count=1 -timeout 1h ./internal/controller/...

# Random sequences of edits, outside changes and faults. "go test" takes a quick round.
property:
	go test -count=1 -timeout 2h -v ./test/property -run PromisesHold -rapid.checks=$(or $(CHECKS),1000) -rapid.seed=$(or $(SEED),1000)
	go test -count=1 -timeout 2h -v ./test/property -run NothingGoes -rapid.checks=$(or $(CHECKS),10000) -rapid.seed=$(or $(SEED),1000)
	go test -count=1 -timeout 2h -v ./test/property -run VolumesAndRenames -rapid.checks=$(or $(CHECKS),1000) -rapid.seed=$(or $(SEED),1000)
	BERTH_SWEEP=all go test -count=1 -timeout 2h -v ./test/property -run WithAnyRuleOff

# Each fuzz target in turn, for FUZZTIME. FUZZ picks targets by a pattern. "go test" runs only their seeds.
fuzz:
	hack/fuzz '$(or $(FUZZTIME),1m)' '$(or $(FUZZ),.)'

e2e: e2e-local e2e-ovn e2e-zed

# moto, kube-apiserver and OpenTofu on 127.0.0.1, the guides and a release.
e2e-local: tools $(RELEASED_PROGRAMS)
	$(E2E) -p 1 -skip '^Test($(FRONT_ENDS_ON_LAB)|$(REAL_NODES))' ./test/moto $(FRONT_ENDS) ./test/docs ./test/release

# The labs need root on Debian. With $(MAKE) in these lines, even a dry run would start a lab.
e2e-ovn: tools
	$(call on-lab,ovn,make on-ovn)

e2e-zed: tools bin/released/berth
	$(call on-lab,zed,make on-zed)

# The tests of one lab, which is up already: hack/lab/lab ovn run make on-ovn
on-ovn:
	$(E2E) -p 1 -parallel 4 -skip '^Test(Zed$(if $(BERTH_SWEEP),,|$(SLOW)))' ./test/credentials ./test/contract ./test/lab
	$(E2E) -p 2 -run '^Test($(FRONT_ENDS_ON_LAB))' $(if $(BERTH_SWEEP),$(FRONT_ENDS),-skip '^Test($(SLOW))' ./test/kube ./test/tofu)

on-zed:
	$(E2E) -p 1 -parallel 4 -skip '^Test(OVN$(if $(BERTH_SWEEP),,|$(SLOW_ON_ZED)))' ./test/contract ./test/lab
	$(if $(BERTH_SWEEP),$(E2E) -p 2 -run '^Test($(FRONT_ENDS_ON_LAB))' $(FRONT_ENDS))

# Every test on both labs, or on LAB, with every round of each race, and a kill or a dropped reply at each write in turn.
lab-sweep:
	$(MAKE) $(addprefix e2e-,$(or $(LAB),ovn zed)) BERTH_SWEEP=all

# A kubeadm cluster on the OVN lab, from the ClusterClass, under Cluster API's own programs. CI leaves it out.
real-nodes: tools
	hack/lab/lab ovn image $(TOOLS)/bin
	$(call on-lab,ovn,env BERTH_REAL_NODES=1 $(E2E) -v -run '^Test$(REAL_NODES)' ./test/clusterapi)

# A program of the last release, and its examples, from the history.
$(RELEASED_PROGRAMS):
	set -eo pipefail; source=$$(mktemp -d); trap 'rm -r "$$source"' EXIT; \
	git archive $(RELEASED) | tar -xC "$$source"; \
	install -D -m 644 -t $(@D)/examples "$$source"/examples/*.yaml; \
	cp -r "$$source"/examples/terraform $(@D)/examples; \
	go build -C "$$source" -buildvcs=false -o $(abspath $@) ./cmd/$(@F)

# Berth beside a floor on the OVN lab, or on LAB, for ROUNDS rounds. Run nothing else meanwhile.
bench:
	$(call on-lab,$(or $(LAB),ovn),go test -run '^$$' -bench FleetOnLab -benchtime $(or $(ROUNDS),3)x -timeout 2h ./test/bench)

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
	$(MAKE) install-file chart clusterctl-files OUT=dist VERSION=$(VERSION) IMAGE=$(IMAGE)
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

# The same as a Helm chart.
chart:
	hack/kubernetes-files chart '$(or $(OUT),bin)' '$(VERSION)' '$(IMAGE)'

# The same as a Cluster API provider, with its cluster templates.
clusterctl-files:
	hack/kubernetes-files clusterctl '$(or $(OUT),bin/clusterctl)' '$(VERSION)' '$(IMAGE)'

generate:
	go generate ./...

tools: $(TOOL_PROGRAMS)

$(TOOL_PROGRAMS) &:
	micromamba create -y -q -p $(TOOLS) -c conda-forge $(TOOL_PACKAGES)
