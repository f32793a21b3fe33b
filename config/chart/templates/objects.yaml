{{- /* Every object is one of install.yaml, which "make chart" puts beside this folder. */ -}}
{{- $text := .Files.Get "install.yaml" | required "this folder is only the chart's source; run make chart" }}
{{- range $text | replace "namespace: berth-system" (printf "namespace: %q" .Release.Namespace) | splitList "\n---\n" }}
  {{- $object := fromYaml . }}
  {{- if eq $object.kind "CustomResourceDefinition" }}
    {{- /* Deleting a CRD would delete its objects, and so their servers. */}}
    {{- $_ := set $object.metadata.annotations "helm.sh/resource-policy" "keep" }}
  {{- else if and (eq $object.kind "ServiceAccount") $.Values.serviceAccountAnnotations }}
    {{- $_ := set $object.metadata "annotations" $.Values.serviceAccountAnnotations }}
  {{- else if eq $object.kind "Deployment" }}
    {{- $pod := $object.spec.template.spec }}
    {{- $container := first $pod.containers }}
    {{- $_ := set $object.spec "replicas" $.Values.replicas }}
    {{- $_ = set $container "image" ($.Values.image | default $container.image) }}
    {{- $_ = set $container "args" (concat $container.args $.Values.args) }}
    {{- $_ = mergeOverwrite $container.resources $.Values.resources }}
    {{- range $key, $value := pick $.Values "imagePullSecrets" "nodeSelector" "tolerations" }}
      {{- if $value }}{{ $_ = set $pod $key $value }}{{ end }}
    {{- end }}
  {{- end }}
  {{- if ne $object.kind "Namespace" }}
---
{{ toYaml $object }}
  {{- end }}
{{- end }}
