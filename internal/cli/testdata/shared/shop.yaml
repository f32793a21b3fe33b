apiVersion: berth.dev/v1alpha1
kind: Stack
metadata: {name: shop}
spec:
  openstack: {cloud: prod}
---
apiVersion: berth.dev/v1alpha1
kind: Network
metadata: {name: lan}
spec:
  subnets: [{name: main, cidr: 10.0.0.0/24}]
---
apiVersion: berth.dev/v1alpha1
kind: Router
metadata: {name: edge}
spec:
  gateway: {network: {name: public}}
  subnets: [{ref: lan/main}]
---
apiVersion: berth.dev/v1alpha1
kind: ServerSet
metadata: {name: web}
spec:
  replicas: 2
  template:
    image: {name: cirros}
    flavor: {name: m1.tiny}
    generation: 1
    ports: [{name: front, network: {ref: lan}, publicIP: {}}]
