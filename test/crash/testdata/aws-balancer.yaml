apiVersion: berth.dev/v1alpha1
kind: Stack
metadata: {name: shop}
spec: {aws: {region: eu-west-1}}
---
apiVersion: berth.dev/v1alpha1
kind: Network
metadata: {name: vpc}
spec:
  aws: {cidrs: [10.0.0.0/16]}
  subnets: [{name: main, cidr: 10.0.0.0/24, zone: eu-west-1a}]
---
apiVersion: berth.dev/v1alpha1
kind: Router
metadata: {name: edge}
spec:
  gateway: {}
  subnets: [{ref: vpc/main}]
---
apiVersion: berth.dev/v1alpha1
kind: ServerSet
metadata: {name: web}
spec:
  replicas: 2
  template:
    image: {id: ami-0123456789abcdef0}
    flavor: {name: t3.micro}
    ports: [{name: main, network: {ref: vpc}}]
---
apiVersion: berth.dev/v1alpha1
kind: LoadBalancer
metadata: {name: api}
spec:
  subnets: [{ref: vpc/main}]
  publicIP: {}
  listeners:
    - {name: api, port: 443, allowedCIDRs: [192.0.2.0/24], members: [{serverSet: {ref: web}}]}
