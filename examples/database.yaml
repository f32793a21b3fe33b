# A database on a volume that outlives it, and a web set behind a load balancer.
apiVersion: berth.dev/v1alpha1
kind: Stack
metadata:
  name: store
spec:
  openstack:
    cloud: lab
---
apiVersion: berth.dev/v1alpha1
kind: Network
metadata:
  name: lan
spec:
  subnets: [{name: main, cidr: 10.0.0.0/24}]
---
apiVersion: berth.dev/v1alpha1
kind: Router
metadata:
  name: edge
spec:
  gateway:
    network: {name: public}
  subnets: [{ref: lan/main}]
---
apiVersion: berth.dev/v1alpha1
kind: SecurityGroup
metadata:
  name: tier
spec:
  ingress:
    - {protocol: TCP, portRange: 80, cidr: 0.0.0.0/0}
    - {protocol: TCP, portRange: 5432, securityGroup: {ref: tier}}
---
apiVersion: berth.dev/v1alpha1
kind: Volume
metadata:
  name: data
spec:
  sizeGiB: 2 # it can grow, and it stays through a destroy
---
apiVersion: berth.dev/v1alpha1
kind: Server
metadata:
  name: db
spec:
  image: {name: cirros}
  flavor: {name: m1.tiny}
  volumes: [{volume: {ref: data}}]
  ports: [{name: main, network: {ref: lan}, securityGroups: [{ref: tier}]}]
---
apiVersion: berth.dev/v1alpha1
kind: ServerSet
metadata:
  name: web
spec:
  replicas: 2
  update: {rollOnUserData: true}
  template:
    image: {name: cirros}
    flavor: {name: m1.tiny}
    dataVolumes: [{name: cache, sizeGiB: 1, retain: false}] # one for each server, which its successors get
    userData:
      value: |
        #!/bin/sh
        mkdir -p /www && echo database ${berth.db} > /www/index.html && busybox httpd -h /www
      vars:
        db: {addressOf: {server: {ref: db}}}
    ports: [{name: main, network: {ref: lan}, securityGroups: [{ref: tier}]}]
---
apiVersion: berth.dev/v1alpha1
kind: LoadBalancer
metadata:
  name: front
spec:
  subnets: [{ref: lan/main}]
  publicIP: {}
  listeners: [{name: http, port: 80, members: [{serverSet: {ref: web}}]}]
