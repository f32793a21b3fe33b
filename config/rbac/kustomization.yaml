resources:
  - rbac.yaml
