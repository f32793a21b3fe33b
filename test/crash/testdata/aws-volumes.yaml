# A retained Volume, and a server's own volume that is not.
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
kind: Volume
metadata: {name: data}
spec:
  sizeGiB: 2
---
apiVersion: berth.dev/v1alpha1
kind: Server
metadata: {name: db}
spec:
  image: {id: ami-0123456789abcdef0}
  flavor: {name: t3.micro}
  powerState: Running
  volumes: [{volume: {ref: data}, device: /dev/sdf}]
  dataVolumes: [{name: scratch, sizeGiB: 1, retain: false, device: /dev/sdg}]
  ports: [{name: main, network: {ref: lan}}]
