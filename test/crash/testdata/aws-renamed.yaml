# Every sort of mark that a rename rewrites: tags of its own, claims, and a route table's tags.
apiVersion: berth.dev/v1alpha1
kind: Stack
metadata: {name: moved}
spec:
  aws: {region: eu-west-1}
---
apiVersion: berth.dev/v1alpha1
kind: Network
metadata: {name: lan-new}
spec:
  renamedFrom: lan
  aws: {cidrs: [10.2.0.0/16]}
  subnets: [{name: main-new, renamedFrom: main, cidr: 10.2.0.0/24, zone: eu-west-1a}]
---
apiVersion: berth.dev/v1alpha1
kind: Router
metadata: {name: edge-new}
spec:
  renamedFrom: edge
  gateway: {}
  subnets: [{ref: lan-new/main-new}]
---
apiVersion: berth.dev/v1alpha1
kind: PortPool
metadata: {name: fixed-new}
spec:
  renamedFrom: fixed
  subnet: {ref: lan-new/main-new}
  addresses: [10.2.0.50]
---
apiVersion: berth.dev/v1alpha1
kind: Volume
metadata: {name: data-new}
spec:
  renamedFrom: data
  sizeGiB: 1
---
apiVersion: berth.dev/v1alpha1
kind: Server
metadata: {name: db-new}
spec:
  renamedFrom: db
  image: {id: ami-0123456789abcdef0}
  flavor: {name: t3.micro}
  rootVolume: {sizeGiB: 10, retain: true}
  userData: {value: hello}
  volumes: [{volume: {ref: data-new}, device: /dev/sdf}]
  ports:
    - {name: main-new, renamedFrom: main, network: {ref: lan-new}, publicIP: {}}
    - {name: lent-new, renamedFrom: lent, from: {pool: {ref: fixed-new}}}
---
apiVersion: berth.dev/v1alpha1
kind: Route
metadata: {name: office-new}
spec:
  renamedFrom: office
  router: {ref: edge-new}
  destination: 10.3.4.0/24
  nextHop: {server: {ref: db-new}}
---
apiVersion: berth.dev/v1alpha1
kind: LoadBalancer
metadata: {name: front-new}
spec:
  renamedFrom: front
  subnets: [{ref: lan-new/main-new}]
  listeners: [{name: sql-new, renamedFrom: sql, port: 5432, members: [{server: {ref: db-new}}]}]
