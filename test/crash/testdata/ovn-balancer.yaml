# A set behind a health-checked balancer of the ovn provider.
apiVersion: berth.dev/v1alpha1
kind: Stack
metadata: {name: day-two}
spec: {openstack: {cloud: lab}}
---
apiVersion: berth.dev/v1alpha1
kind: Network
metadata: {name: lan}
spec:
  subnets: [{name: main, cidr: 10.0.0.0/24}]
---
apiVersion: berth.dev/v1alpha1
kind: ServerSet
metadata: {name: web}
spec:
  replicas: 2
  template:
    image: {name: cirros}
    flavor: {name: m1.tiny}
    ports: [{name: main, network: {ref: lan}}]
---
apiVersion: berth.dev/v1alpha1
kind: LoadBalancer
metadata: {name: front}
spec:
  subnets: [{ref: lan/main}]
  listeners: [{name: web, port: 80, healthCheck: {}, members: [{serverSet: {ref: web}}]}]
