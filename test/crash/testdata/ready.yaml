# Pools that the stack keeps ready, and one port borrowed by name.
apiVersion: berth.dev/v1alpha1
kind: Stack
metadata: {name: ready}
spec: {openstack: {cloud: lab}}
---
apiVersion: berth.dev/v1alpha1
kind: Network
metadata: {name: lan}
spec:
  subnets: [{name: main, cidr: 10.2.0.0/24}]
---
apiVersion: berth.dev/v1alpha1
kind: Router
metadata: {name: edge}
spec:
  gateway: {network: {name: public}}
  subnets: [{ref: lan/main}]
---
apiVersion: berth.dev/v1alpha1
kind: PortPool
metadata: {name: fixed}
spec:
  network: {ref: lan}
  addresses: [10.2.0.50]
---
apiVersion: berth.dev/v1alpha1
kind: PublicIPPool
metadata: {name: known}
spec:
  network: {name: public}
  size: 1
---
apiVersion: berth.dev/v1alpha1
kind: Server
metadata: {name: one}
spec:
  image: {name: cirros}
  flavor: {name: m1.tiny}
  ports:
    - {name: main, from: {pool: {ref: fixed}}, publicIP: {from: {pool: {ref: known}}}}
    - {name: lent, from: {port: {name: reserved}}}
