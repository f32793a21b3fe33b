namespace: berth-system
resources:
  - ../crd
  - ../rbac
  - ../manager
