# What vpn.yaml lacks: dual stack, groups that name each other, free-standing ports and addresses, retain, a set.
apiVersion: berth.dev/v1alpha1
kind: Stack
metadata: {name: mixed}
spec: {openstack: {cloud: lab}}
---
apiVersion: berth.dev/v1alpha1
kind: Network
metadata: {name: lan}
spec:
  subnets:
    - {name: four, cidr: 10.1.0.0/24}
    - {name: six, cidr: "fd00:1::/64", openstack: {ipv6Mode: SLAAC}}
---
apiVersion: berth.dev/v1alpha1
kind: Router
metadata: {name: edge}
spec:
  gateway: {network: {name: public}}
  subnets: [{ref: lan/four}, {ref: lan/six}]
---
apiVersion: berth.dev/v1alpha1
kind: SecurityGroup
metadata: {name: front}
spec:
  ingress: [{securityGroup: {ref: back}, family: IPv4}]
---
apiVersion: berth.dev/v1alpha1
kind: SecurityGroup
metadata: {name: back}
spec:
  ingress: [{securityGroup: {ref: front}, family: IPv4}]
  egress: []
---
apiVersion: berth.dev/v1alpha1
kind: Port
metadata: {name: vip}
spec:
  network: {ref: lan}
  virtual: true
---
apiVersion: berth.dev/v1alpha1
kind: PublicIP
metadata: {name: door}
spec:
  network: {name: public}
  retain: true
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
spec:
  policy: SoftAntiAffinity
---
apiVersion: berth.dev/v1alpha1
kind: ServerSet
metadata: {name: web}
spec:
  replicas: 1
  template:
    image: {name: cirros}
    flavor: {name: m1.tiny}
    sshKey: {ref: admin}
    serverGroup: {ref: apart}
    ports:
      - name: main
        network: {ref: lan}
        securityGroups: [{ref: front}]
        allowedAddressPairs: [{port: {ref: vip}}]
        publicIP: {from: {publicIP: {ref: door}}}
