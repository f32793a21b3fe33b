apiVersion: berth.dev/v1alpha1
kind: Stack
metadata: {name: disks}
spec: {openstack: {cloud: lab}}
---
apiVersion: berth.dev/v1alpha1
kind: Network
metadata: {name: lan}
spec:
  subnets: [{name: main, cidr: 10.4.0.0/24}]
---
apiVersion: berth.dev/v1alpha1
kind: Server
metadata: {name: db}
spec:
  image: {name: cirros}
  flavor: {name: m1.tiny}
  rootVolume: {sizeGiB: 5}
  tags: [old]
  ports: [{name: main, network: {ref: lan}}]
