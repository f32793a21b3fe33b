apiVersion: berth.dev/v1alpha1
kind: Stack
metadata: {name: pooled}
spec: {openstack: {cloud: lab}}
---
apiVersion: berth.dev/v1alpha1
kind: Network
metadata: {name: lan}
spec:
  subnets: [{name: main, subnetPool: {name: ranges}, prefixLength: 26, hostRoutes: [{destination: 10.9.0.0/16, nextHop: 10.8.0.9}]}]
---
apiVersion: berth.dev/v1alpha1
kind: Port
metadata: {name: first}
spec:
  network: {ref: lan}
