# The CRDs that clusterctl init would install.
module=$(go list -m -f '{{.Dir}}' sigs.k8s.io/cluster-api)
kubectl create -k config/crd
kubectl create $(printf -- "-f $module/%s/config/crd/bases " core bootstrap/kubeadm controlplane/kubeadm)
kubectl wait --for condition=Established crd --all --timeout 3m
go build -ldflags=-s -o "$GOBIN" sigs.k8s.io/cluster-api/cmd/clusterctl
