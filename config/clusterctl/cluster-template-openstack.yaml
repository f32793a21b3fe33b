# A kubeadm cluster on OpenStack, with a network of its own and a public load balancer for the API.
# The Secret ${CLUSTER_NAME}-cloud must have the key clouds.yaml. The image must have kubeadm and cloud-init.
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: "${CLUSTER_NAME}"
spec:
  clusterNetwork:
    pods:
      cidrBlocks: ["${POD_CIDR:=192.168.0.0/16}"]
  infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: BerthCluster, name: "${CLUSTER_NAME}"}
  controlPlaneRef: {apiGroup: controlplane.cluster.x-k8s.io, kind: KubeadmControlPlane, name: "${CLUSTER_NAME}-control-plane"}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1
kind: BerthCluster
metadata:
  name: "${CLUSTER_NAME}"
spec:
  openstack: {cloud: "${OPENSTACK_CLOUD}"}
  credentialsRef: {name: "${CLUSTER_NAME}-cloud"}
  subnet: {ref: nodes/main}
  networks:
    - name: nodes
      subnets:
        - name: main
          cidr: "${NODE_CIDR:=10.6.0.0/24}"
          dnsServers: ${OPENSTACK_DNS_SERVERS:=[]}
  routers:
    - name: edge
      gateway:
        network: {name: "${OPENSTACK_EXTERNAL_NETWORK:=public}"}
      subnets: [{ref: nodes/main}]
  securityGroups:
    - name: nodes
      ingress:
        # All that machines and pod networks send each other, except to etcd's ports. Protocol 4 is IP in IP.
        - {protocol: TCP, portRange: 1-2378, securityGroup: {ref: nodes}}
        - {protocol: TCP, portRange: 2381-65535, securityGroup: {ref: nodes}}
        - {protocol: UDP, securityGroup: {ref: nodes}}
        - {protocol: ICMP, securityGroup: {ref: nodes}}
        - {protocol: 4, securityGroup: {ref: nodes}}
        # The node ports, for a balancer on the subnet. The group node-ports admits each Service's own clients.
        - {protocol: TCP, portRange: 30000-32767, cidr: "${NODE_PORT_CIDR:=${NODE_CIDR:=10.6.0.0/24}}"}
        - {protocol: UDP, portRange: 30000-32767, cidr: "${NODE_PORT_CIDR:=${NODE_CIDR:=10.6.0.0/24}}"}
    - name: control-plane
      ingress:
        # An OVN balancer keeps its clients' addresses. The machines have no public address of their own.
        - {protocol: TCP, portRange: 6443, cidr: 0.0.0.0/0}
        - {protocol: TCP, portRange: 2379-2380, securityGroup: {ref: control-plane}}
  serverGroups:
    - {name: control-plane, policy: SoftAntiAffinity}
  apiServer:
    loadBalancer:
      subnets: [{ref: nodes/main}]
      publicIP: {}
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: KubeadmControlPlane
metadata:
  name: "${CLUSTER_NAME}-control-plane"
spec:
  replicas: ${CONTROL_PLANE_MACHINE_COUNT}
  version: "${KUBERNETES_VERSION}"
  machineTemplate:
    spec:
      infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: BerthMachineTemplate, name: "${CLUSTER_NAME}-control-plane"}
  kubeadmConfigSpec:
    clusterConfiguration:
      controllerManager:
        extraArgs: [{name: cloud-provider, value: external}]
    initConfiguration:
      nodeRegistration:
        name: "{{ local_hostname }}"
        kubeletExtraArgs:
          - {name: cloud-provider, value: external}
          - {name: provider-id, value: "openstack:///{{ instance_id }}"}
          - {name: node-ip, value: "$${berth.address}"}
    joinConfiguration:
      nodeRegistration:
        name: "{{ local_hostname }}"
        kubeletExtraArgs:
          - {name: cloud-provider, value: external}
          - {name: provider-id, value: "openstack:///{{ instance_id }}"}
          - {name: node-ip, value: "$${berth.address}"}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1
kind: BerthMachineTemplate
metadata:
  name: "${CLUSTER_NAME}-control-plane"
spec:
  template:
    spec:
      image: {name: "${OPENSTACK_IMAGE}"}
      flavor: {name: "${OPENSTACK_FLAVOR}"}
      sshKey: ${SSH_KEY:=null}
      serverGroup: {ref: control-plane}
      userData:
        vars:
          address: {addressOf: {server: {ref: self}}}
      ports:
        - name: main
          securityGroups: [{ref: nodes}, {ref: control-plane}, {ref: node-ports}]
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineDeployment
metadata:
  name: "${CLUSTER_NAME}-workers"
spec:
  clusterName: "${CLUSTER_NAME}"
  replicas: ${WORKER_MACHINE_COUNT}
  selector:
    matchLabels: {cluster.x-k8s.io/cluster-name: "${CLUSTER_NAME}", pool: workers}
  template:
    metadata:
      labels: {cluster.x-k8s.io/cluster-name: "${CLUSTER_NAME}", pool: workers}
    spec:
      clusterName: "${CLUSTER_NAME}"
      version: "${KUBERNETES_VERSION}"
      bootstrap:
        configRef: {apiGroup: bootstrap.cluster.x-k8s.io, kind: KubeadmConfigTemplate, name: "${CLUSTER_NAME}-workers"}
      infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: BerthMachineTemplate, name: "${CLUSTER_NAME}-workers"}
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: KubeadmConfigTemplate
metadata:
  name: "${CLUSTER_NAME}-workers"
spec:
  template:
    spec:
      joinConfiguration:
        nodeRegistration:
          name: "{{ local_hostname }}"
          kubeletExtraArgs:
            - {name: cloud-provider, value: external}
            - {name: provider-id, value: "openstack:///{{ instance_id }}"}
            - {name: node-ip, value: "$${berth.address}"}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1
kind: BerthMachineTemplate
metadata:
  name: "${CLUSTER_NAME}-workers"
spec:
  template:
    spec:
      image: {name: "${OPENSTACK_IMAGE}"}
      flavor: {name: "${OPENSTACK_FLAVOR}"}
      sshKey: ${SSH_KEY:=null}
      userData:
        vars:
          address: {addressOf: {server: {ref: self}}}
      ports:
        - name: main
          securityGroups: [{ref: nodes}, {ref: node-ports}]
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineHealthCheck
metadata:
  name: "${CLUSTER_NAME}-workers"
spec:
  clusterName: "${CLUSTER_NAME}"
  selector:
    matchLabels: {cluster.x-k8s.io/cluster-name: "${CLUSTER_NAME}", pool: workers}
  checks:
    nodeStartupTimeoutSeconds: 1200
    # Ready is False on every node until a CNI is installed, so only a node that has gone silent is replaced.
    unhealthyNodeConditions:
      - {type: Ready, status: Unknown, timeoutSeconds: 300}
