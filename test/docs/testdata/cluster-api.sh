# clusterctl would download Cluster API and cert-manager. No pod runs here, so their CRDs stand in for them.
read -r module version <<<"$(go list -m -f '{{.Dir}} {{.Version}}' sigs.k8s.io/cluster-api)"
go build -ldflags=-s -o "$GOBIN" sigs.k8s.io/cluster-api/cmd/clusterctl
while read -r name type label part; do
	folder=$HOME/$label/$version
	mkdir -p "$folder"
	cp "$module/metadata.yaml" "$folder"
	{
		echo "{apiVersion: v1, kind: Namespace, metadata: {name: $label}}"
		sed 's/\${/$${/g' "$module/$part"/config/crd/bases/*.yaml
	} >"$folder/components.yaml"
	echo "- {name: $name, type: $type, url: $folder/components.yaml}"
done >"$HOME/offline.yaml" <<'END'
cluster-api CoreProvider cluster-api core
kubeadm BootstrapProvider bootstrap-kubeadm bootstrap/kubeadm
kubeadm ControlPlaneProvider control-plane-kubeadm controlplane/kubeadm
END
mkdir -p "$HOME/cert-manager/v1.0.0"
cp "$testdata/cert-manager.yaml" "$HOME/cert-manager/v1.0.0"
echo "cert-manager: {version: v1.0.0, url: $HOME/cert-manager/v1.0.0/cert-manager.yaml}" >>"$HOME/offline.yaml"

# The page writes the first half of the configuration.
clusterctl() {
	grep -q CoreProvider clusterctl.yaml || cat "$HOME/offline.yaml" >>clusterctl.yaml
	command clusterctl "$@"
}
