# A kubeadm cluster on AWS, in one zone of a VPC of its own, with private machines and a public load balancer for the API.
# The Secret ${CLUSTER_NAME}-cloud must have the keys AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY. The image must have kubeadm and cloud-init.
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
  aws: {region: "${AWS_REGION}"}
  credentialsRef: {name: "${CLUSTER_NAME}-cloud"}
  subnet: {ref: vpc/private}
  failureDomains:
    - {name: "${AWS_ZONE}", controlPlane: true, subnet: {ref: vpc/private}}
  networks:
    - name: vpc
      aws: {cidrs: [10.6.0.0/16], dnsHostnames: true}
      subnets:
        - name: public
          cidr: 10.6.0.0/24
          zone: "${AWS_ZONE}"
          tags: ["kubernetes.io/cluster/${CLUSTER_NAME}=owned", kubernetes.io/role/elb=1]
        - name: private
          cidr: 10.6.16.0/20
          zone: "${AWS_ZONE}"
          tags: ["kubernetes.io/cluster/${CLUSTER_NAME}=owned", kubernetes.io/role/internal-elb=1]
  routers:
    - name: public
      gateway: {}
      subnets: [{ref: vpc/public}]
    - name: private
      gateway:
        nat:
          subnet: {ref: vpc/public}
      subnets: [{ref: vpc/private}]
  securityGroups:
    - name: nodes
      ingress:
        # All that machines and pod networks send each other, except to etcd's ports. Protocol 4 is IP in IP.
        - {protocol: TCP, portRange: 1-2378, securityGroup: {ref: nodes}}
        - {protocol: TCP, portRange: 2381-65535, securityGroup: {ref: nodes}}
        - {protocol: UDP, securityGroup: {ref: nodes}}
        - {protocol: ICMP, securityGroup: {ref: nodes}}
        - {protocol: 4, securityGroup: {ref: nodes}}
        # The node ports, and kube-proxy's health check.
        - {protocol: TCP, portRange: 30000-32767, cidr: "${NODE_PORT_CIDR:=10.6.0.0/16}"}
        - {protocol: UDP, portRange: 30000-32767, cidr: "${NODE_PORT_CIDR:=10.6.0.0/16}"}
        - {protocol: TCP, portRange: 10256, cidr: 10.6.0.0/16}
    - name: control-plane
      ingress:
        - {protocol: TCP, portRange: 6443, cidr: 10.6.0.0/16}
        - {protocol: TCP, portRange: 2379-2380, securityGroup: {ref: control-plane}}
    # The cloud controller manager writes its rules into the one group with this tag, and Berth leaves them.
    - name: services
      tags: ["kubernetes.io/cluster/${CLUSTER_NAME}=owned"]
  apiServer:
    loadBalancer:
      subnets: [{ref: vpc/public}]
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
        name: "{{ ds.meta_data.local_hostname }}"
        kubeletExtraArgs: [{name: cloud-provider, value: external}]
    joinConfiguration:
      nodeRegistration:
        name: "{{ ds.meta_data.local_hostname }}"
        kubeletExtraArgs: [{name: cloud-provider, value: external}]
---
apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1
kind: BerthMachineTemplate
metadata:
  name: "${CLUSTER_NAME}-control-plane"
spec:
  template:
    spec:
      image: {id: "${AWS_IMAGE}"}
      flavor: {name: "${AWS_INSTANCE_TYPE:=t3.large}"}
      sshKey: ${SSH_KEY:=null}
      rootVolume: {sizeGiB: 40}
      # The cloud controller manager finds its cluster by this tag, and logs in with the profile. A pod is two hops from the metadata.
      tags: ["kubernetes.io/cluster/${CLUSTER_NAME}=owned"]
      aws: {instanceProfile: "${AWS_CONTROL_PLANE_PROFILE}", metadataHopLimit: 2}
      ports:
        - name: main
          securityGroups: [{ref: nodes}, {ref: control-plane}, {ref: services}, {ref: node-ports}]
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
          name: "{{ ds.meta_data.local_hostname }}"
          kubeletExtraArgs: [{name: cloud-provider, value: external}]
---
apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1
kind: BerthMachineTemplate
metadata:
  name: "${CLUSTER_NAME}-workers"
spec:
  template:
    spec:
      image: {id: "${AWS_IMAGE}"}
      flavor: {name: "${AWS_INSTANCE_TYPE:=t3.large}"}
      sshKey: ${SSH_KEY:=null}
      rootVolume: {sizeGiB: 40}
      # The cloud controller manager finds its cluster by this tag, and logs in with the profile. A pod is two hops from the metadata.
      tags: ["kubernetes.io/cluster/${CLUSTER_NAME}=owned"]
      aws: {instanceProfile: "${AWS_WORKER_PROFILE}", metadataHopLimit: 2}
      ports:
        - name: main
          securityGroups: [{ref: nodes}, {ref: services}, {ref: node-ports}]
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
