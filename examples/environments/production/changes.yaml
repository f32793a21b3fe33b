# Three servers in another range, with health checks.
apiVersion: berth.dev/v1alpha1
kind: ServerSet
metadata:
  name: web
spec:
  replicas: 3
---
apiVersion: berth.dev/v1alpha1
kind: Network
metadata:
  name: lan
spec:
  subnets:
    - {name: main, cidr: 10.1.0.0/24}
---
apiVersion: berth.dev/v1alpha1
kind: LoadBalancer
metadata:
  name: front
spec:
  listeners:
    - {name: http, healthCheck: {protocol: TCP}}
