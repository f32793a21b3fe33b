apiVersion: berth.dev/v1alpha1
kind: Stack
metadata: {name: net}
spec:
  openstack: {cloud: prod}
  deletionProtection: false
---
apiVersion: berth.dev/v1alpha1
kind: Network
metadata: {name: lan}
spec:
  description: first
  retain: false
  subnets: [{name: main, cidr: 10.0.0.0/24}]
