apiVersion: berth.dev/v1alpha1
kind: Stack
metadata: {name: disks}
spec:
  aws: {region: eu-west-1}
---
apiVersion: berth.dev/v1alpha1
kind: Network
metadata: {name: lan}
spec:
  aws: {cidrs: [10.0.0.0/16]}
  subnets: [{name: main, cidr: 10.0.0.0/24, zone: eu-west-1a}]
---
apiVersion: berth.dev/v1alpha1
kind: Router
metadata: {name: edge}
spec:
  subnets: [{ref: lan/main}]
---
apiVersion: berth.dev/v1alpha1
kind: Server
metadata: {name: db}
spec:
  image: {id: ami-0123456789abcdef0}
  flavor: {name: t3.micro}
  rootVolume: {sizeGiB: 10}
  tags: [old=1]
  ports: [{name: main, network: {ref: lan}}]
