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
kind: ServerSet
metadata: {name: web}
spec:
  replicas: 2
  update: {minReadySeconds: 2}
  template:
    image: {name: cirros}
    flavor: {name: m1.tiny}
    ports: [{name: main, network: {ref: lan}, publicIP: {}}]
