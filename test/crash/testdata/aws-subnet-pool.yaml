apiVersion: berth.dev/v1alpha1
kind: Stack
metadata: {name: pooled}
spec: {aws: {region: eu-west-1}}
---
apiVersion: berth.dev/v1alpha1
kind: Network
metadata: {name: lan}
spec:
  aws: {cidrs: [10.0.0.0/16]}
  subnets: [{name: main, subnetPool: {name: ranges}, prefixLength: 26, zone: eu-west-1a}]
---
apiVersion: berth.dev/v1alpha1
kind: Port
metadata: {name: first}
spec:
  network: {ref: lan}
