apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: staging
resources:
  - ../base
  - stack.yaml
patches:
  - path: changes.yaml
  - target: {kind: SecurityGroup, name: web}
    patch: |
      - {op: add, path: /spec/ingress/-, value: {protocol: TCP, portRange: 22, cidr: 192.0.2.0/24}}
