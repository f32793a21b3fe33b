# Web servers behind a load balancer. Each overlay adds the Stack, which says where they go.
apiVersion: berth.dev/v1alpha1
kind: Network
metadata:
  name: lan
spec:
  subnets:
    - {name: main, cidr: 10.0.0.0/24}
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
  name: web
spec:
  rules:
    - {name: http, protocol: TCP, portRange: 80, cidr: 0.0.0.0/0}
---
apiVersion: berth.dev/v1alpha1
kind: ServerSet
metadata:
  name: web
spec:
  replicas: 1
  template:
    image: {name: cirros}
    flavor: {name: m1.tiny}
    userData:
      secretRef: {name: web, key: cloud-config.txt}
    ports:
      - name: front
        network: {ref: lan}
        securityGroups: [{ref: web}]
---
apiVersion: berth.dev/v1alpha1
kind: LoadBalancer
metadata:
  name: front
spec:
  subnets: [{ref: lan/main}]
  publicIP: {}
  listeners:
    - name: http
      protocol: TCP
      port: 80
      members: [{serverSet: {ref: web}}]
