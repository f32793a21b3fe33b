apiVersion: berth.dev/v1alpha1
kind: Stack
metadata: {name: day-two}
spec: {openstack: {cloud: lab}}
---
apiVersion: berth.dev/v1alpha1
kind: Network
metadata: {name: lan}
spec:
  subnets: [{name: main, cidr: 10.4.0.0/24}]
---
apiVersion: berth.dev/v1alpha1
kind: Router
metadata: {name: edge}
spec:
  gateway: {network: {name: public}}
  subnets: [{ref: lan/main}]
---
apiVersion: berth.dev/v1alpha1
kind: SecurityGroup
metadata: {name: web}
spec:
  ingress: [{protocol: TCP, portRange: 80, cidr: 0.0.0.0/0}]
---
apiVersion: berth.dev/v1alpha1
kind: SecurityGroup
metadata: {name: old}
spec:
  description: pruned later
---
apiVersion: berth.dev/v1alpha1
kind: Route
metadata: {name: office}
spec:
  router: {ref: edge}
  destination: 10.3.4.0/24
  nextHop: {server: {ref: app}}
---
apiVersion: berth.dev/v1alpha1
kind: Server
metadata: {name: app}
spec:
  image: {name: cirros}
  flavor: {name: m1.tiny}
  metadata: {tier: one, dropped: soon}
  ports:
    - name: main
      network: {ref: lan}
      securityGroups: [{ref: old}]
      trunk: {subports: [{name: a, vlan: 10, network: {ref: lan}}]}
    - {name: dropped, network: {ref: lan}, publicIP: {}}
