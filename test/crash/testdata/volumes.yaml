# A retained Volume, and a server's own volume that is not.
apiVersion: berth.dev/v1alpha1
kind: Stack
metadata: {name: disks}
spec:
  openstack: {cloud: lab}
---
apiVersion: berth.dev/v1alpha1
kind: Network
metadata: {name: lan}
spec:
  subnets: [{name: main, cidr: 10.4.0.0/24}]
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
  image: {name: cirros}
  flavor: {name: m1.tiny}
  powerState: Running
  volumes: [{volume: {ref: data}, device: /dev/sdf}]
  dataVolumes: [{name: scratch, sizeGiB: 1, retain: false, device: /dev/sdg}]
  ports: [{name: main, network: {ref: lan}}]
