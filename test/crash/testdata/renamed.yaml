# Every sort of mark that a rename rewrites: descriptions, metadata, claims, and a router's tags.
apiVersion: berth.dev/v1alpha1
kind: Stack
metadata: {name: moved}
spec:
  openstack: {cloud: lab}
---
apiVersion: berth.dev/v1alpha1
kind: Network
metadata: {name: lan-new}
spec:
  renamedFrom: lan
  subnets: [{name: main-new, renamedFrom: main, cidr: 10.2.0.0/24}]
---
apiVersion: berth.dev/v1alpha1
kind: Router
metadata: {name: edge-new}
spec:
  renamedFrom: edge
  gateway: {network: {name: public}}
  subnets: [{ref: lan-new/main-new}]
---
apiVersion: berth.dev/v1alpha1
kind: PortPool
metadata: {name: fixed-new}
spec:
  renamedFrom: fixed
  network: {ref: lan-new}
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
  image: {name: cirros}
  flavor: {name: m1.tiny}
  rootVolume: {sizeGiB: 2, retain: true}
  userData: {value: hello}
  volumes: [{volume: {ref: data-new}}]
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
  listeners: [{name: sql-new, renamedFrom: sql, port: 5432, healthCheck: {}, members: [{server: {ref: db-new}}]}]
