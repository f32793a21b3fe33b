apiVersion: berth.dev/v1alpha1
kind: Stack
metadata: {name: sample}
spec: {aws: {region: eu-west-1}}
---
apiVersion: berth.dev/v1alpha1
kind: Network
metadata: {name: vpc}
spec:
  aws: {cidrs: [10.0.0.0/16], dnsHostnames: true}
  subnets: [{name: main, cidr: 10.0.0.0/24, zone: eu-west-1a, aws: {mapPublicIPOnLaunch: true}}]
---
apiVersion: berth.dev/v1alpha1
kind: Router
metadata: {name: edge}
spec: {gateway: {}, subnets: [{ref: vpc/main}]}
---
apiVersion: berth.dev/v1alpha1
kind: Router
metadata: {name: inner}
spec: {gateway: {nat: {subnet: {ref: vpc/main}, publicIP: {}}}}
---
apiVersion: berth.dev/v1alpha1
kind: Route
metadata: {name: office}
spec: {router: {ref: edge}, destination: 192.168.0.0/16, nextHop: {server: {ref: web}}}
---
apiVersion: berth.dev/v1alpha1
kind: SecurityGroup
metadata: {name: web}
spec:
  network: {ref: vpc}
  ingress:
    - {securityGroup: {ref: web}, description: peers}
    - {protocol: TCP, portRange: 80-81, description: web} # dropped
  egress: [{protocol: TCP, portRange: "443", description: updates}]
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
metadata: {name: web}
spec:
  image: {id: ami-0123456789abcdef0}
  flavor: {name: t3.large}
  sshKey: {ref: admin}
  serverGroup: {ref: apart}
  aws: {instanceProfile: web, spot: {}}
  tags: [team=shop] # dropped
  volumes: [{volume: {name: data}, device: /dev/sdf}] # dropped
  ports:
    - {name: main, network: {ref: vpc}, securityGroups: [{ref: web}], publicIP: {}}
    - {name: second, network: {ref: vpc}} # dropped
---
apiVersion: berth.dev/v1alpha1
kind: LoadBalancer
metadata: {name: front}
spec:
  subnets: [{ref: vpc/main}]
  publicIP: {}
  aws: {crossZone: true}
  tags: [team=shop] # dropped
  listeners:
    - {name: http, port: 80, proxyProtocol: V2, healthCheck: {protocol: HTTP, path: /ok}, members: [{server: {ref: web}}]}
