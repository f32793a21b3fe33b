# Each server gets a public address, to log in to.
apiVersion: berth.dev/v1alpha1
kind: ServerSet
metadata:
  name: web
spec:
  template:
    ports:
      - {name: front, publicIP: {}}
---
apiVersion: berth.dev/v1alpha1
kind: SecurityGroup
metadata:
  name: web
spec:
  rules:
    - {name: ssh, protocol: TCP, portRange: 22, cidr: 192.0.2.0/24}
