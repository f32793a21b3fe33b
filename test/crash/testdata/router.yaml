# A dual-stack router with several routes.
apiVersion: berth.dev/v1alpha1
kind: Stack
metadata: {name: routed}
spec: {openstack: {cloud: lab}}
---
apiVersion: berth.dev/v1alpha1
kind: Network
metadata: {name: lan}
spec:
  subnets:
    - {name: four, cidr: 10.0.0.0/24}
    - {name: six, cidr: "fd00:1::/64", openstack: {ipv6Mode: SLAAC}}
    - {name: next, cidr: "fd00:2::/64", openstack: {ipv6Mode: DHCPv6Stateful}}
---
apiVersion: berth.dev/v1alpha1
kind: Router
metadata: {name: edge}
spec:
  subnets: [{ref: lan/four}, {ref: lan/six}]
---
apiVersion: berth.dev/v1alpha1
kind: Route
metadata: {name: one}
spec: {router: {ref: edge}, destination: 10.3.1.0/24, nextHop: {address: 10.0.0.9}}
---
apiVersion: berth.dev/v1alpha1
kind: Route
metadata: {name: two}
spec: {router: {ref: edge}, destination: 10.3.2.0/24, nextHop: {address: 10.0.0.8}}
---
apiVersion: berth.dev/v1alpha1
kind: Route
metadata: {name: three}
spec: {router: {ref: edge}, destination: 10.3.3.0/24, nextHop: {address: 10.0.0.9}}
