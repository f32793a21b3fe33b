# A network "lan" and a server "web" that no stack owns.
berth apply -f - --cloud prod --yes <<'END'
{apiVersion: berth.dev/v1alpha1, kind: Stack, metadata: {name: earlier}, spec: {openstack: {}}}
---
{apiVersion: berth.dev/v1alpha1, kind: Network, metadata: {name: lan}, spec: {displayName: lan, subnets: [{name: main, cidr: 10.5.0.0/24}]}}
---
apiVersion: berth.dev/v1alpha1
kind: Server
metadata: {name: web}
spec: {displayName: web, image: {name: cirros}, flavor: {name: m1.tiny}, ports: [{name: main, network: {ref: lan}}]}
END
berth disown server/web --stack earlier --cloud prod --yes
berth disown network/lan --stack earlier --cloud prod --yes
