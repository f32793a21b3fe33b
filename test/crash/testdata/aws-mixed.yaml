# What own-ipv4.yaml lacks: groups that name each other, a route, a pool, a placement group, a second interface.
apiVersion: berth.dev/v1alpha1
kind: Stack
metadata: {name: mixed}
spec: {aws: {region: eu-west-1}}
---
apiVersion: berth.dev/v1alpha1
kind: Network
metadata: {name: vpc}
spec:
  aws: {cidrs: [10.0.0.0/16]}
  subnets: [{name: main, cidr: 10.0.0.0/24, zone: eu-west-1a, aws: {mapPublicIPOnLaunch: true}}]
---
apiVersion: berth.dev/v1alpha1
kind: Router
metadata: {name: edge}
spec:
  gateway: {}
  subnets: [{ref: vpc/main}]
---
apiVersion: berth.dev/v1alpha1
kind: SecurityGroup
metadata: {name: front}
spec:
  ingress: [{securityGroup: {ref: back}}]
---
apiVersion: berth.dev/v1alpha1
kind: SecurityGroup
metadata: {name: back}
spec:
  ingress: [{securityGroup: {ref: front}}]
---
apiVersion: berth.dev/v1alpha1
kind: PortPool
metadata: {name: fixed}
spec:
  subnet: {ref: vpc/main}
  addresses: [10.0.0.50]
---
apiVersion: berth.dev/v1alpha1
kind: KeyPair
metadata: {name: admin}
spec:
  publicKey: ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIMdgNihq4EXi8zoKQ1bhRbj26Eg0Qk5Ee47Ms5g6QNgJ
---
apiVersion: berth.dev/v1alpha1
kind: ServerGroup
metadata: {name: apart}
spec: {policy: AntiAffinity}
---
apiVersion: berth.dev/v1alpha1
kind: Server
metadata: {name: app}
spec:
  image: {id: ami-0123456789abcdef0}
  flavor: {name: t3.micro}
  sshKey: {ref: admin}
  serverGroup: {ref: apart}
  ports:
    - {name: main, network: {ref: vpc}, securityGroups: [{ref: front}], publicIP: {retain: true}}
    - {name: lent, from: {pool: {ref: fixed}}}
---
apiVersion: berth.dev/v1alpha1
kind: Route
metadata: {name: office}
spec:
  router: {ref: edge}
  destination: 10.3.4.0/24
  nextHop: {server: {ref: app}}
