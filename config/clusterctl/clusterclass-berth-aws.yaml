# The cluster of cluster-template-aws.yaml as a ClusterClass.
apiVersion: cluster.x-k8s.io/v1beta2
kind: ClusterClass
metadata:
  name: berth-aws
spec:
  infrastructure:
    templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1, kind: BerthClusterTemplate, name: berth-aws}
  controlPlane:
    templateRef: {apiVersion: controlplane.cluster.x-k8s.io/v1beta2, kind: KubeadmControlPlaneTemplate, name: berth-aws}
    machineInfrastructure:
      templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1, kind: BerthMachineTemplate, name: berth-aws-control-plane}
  workers:
    machineDeployments:
      - class: workers
        bootstrap:
          templateRef: {apiVersion: bootstrap.cluster.x-k8s.io/v1beta2, kind: KubeadmConfigTemplate, name: berth-aws-workers}
        infrastructure:
          templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1, kind: BerthMachineTemplate, name: berth-aws-workers}
        healthCheck:
          checks:
            nodeStartupTimeoutSeconds: 1200
            # Ready is False on every node until a CNI is installed, so only a node that has gone silent is replaced.
            unhealthyNodeConditions:
              - {type: Ready, status: Unknown, timeoutSeconds: 300}
  variables:
    - name: region
      required: true
      schema:
        openAPIV3Schema: {type: string, description: "The region."}
    - name: zone
      required: true
      schema:
        openAPIV3Schema: {type: string, description: "The availability zone."}
    - name: image
      required: true
      schema:
        openAPIV3Schema: {type: string, description: "The ID of an image with kubeadm and cloud-init."}
    - name: instanceType
      required: false
      schema:
        openAPIV3Schema: {type: string, default: t3.large, description: "The instance type."}
    - name: controlPlaneProfile
      required: true
      schema:
        openAPIV3Schema: {type: string, description: "The control plane's instance profile."}
    - name: workerProfile
      required: true
      schema:
        openAPIV3Schema: {type: string, description: "The workers' instance profile."}
    - name: nodePortCIDR
      required: false
      schema:
        openAPIV3Schema: {type: string, default: 10.6.0.0/16, description: "Who reaches every node port."}
    - name: sshKey
      required: false
      schema:
        openAPIV3Schema: {type: string, default: none, description: "Selects a key pair of the cloud, as in {name: ops}."}
  patches:
    - name: cluster
      definitions:
        - selector:
            apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1
            kind: BerthClusterTemplate
            matchResources: {infrastructureCluster: true}
          jsonPatches:
            - op: add
              path: /spec/template/spec/aws
              valueFrom: {template: '{region: "{{ .region }}"}'}
            - op: add
              path: /spec/template/spec/credentialsRef
              valueFrom: {template: '{name: "{{ .builtin.cluster.name }}-cloud"}'}
            - op: add
              path: /spec/template/spec/failureDomains
              valueFrom: {template: '- {name: "{{ .zone }}", controlPlane: true, subnet: {ref: vpc/private}}'}
            - op: add
              path: /spec/template/spec/networks
              valueFrom:
                template: |
                  - name: vpc
                    aws: {cidrs: [10.6.0.0/16], dnsHostnames: true}
                    subnets:
                      - name: public
                        cidr: 10.6.0.0/24
                        zone: "{{ .zone }}"
                        tags: ["kubernetes.io/cluster/{{ .builtin.cluster.name }}=owned", kubernetes.io/role/elb=1]
                      - name: private
                        cidr: 10.6.16.0/20
                        zone: "{{ .zone }}"
                        tags: ["kubernetes.io/cluster/{{ .builtin.cluster.name }}=owned", kubernetes.io/role/internal-elb=1]
            - op: add
              path: /spec/template/spec/securityGroups
              valueFrom:
                template: |
                  - name: nodes
                    ingress:
                      # All that machines and pod networks send each other, except to etcd's ports. Protocol 4 is IP in IP.
                      - {protocol: TCP, portRange: 1-2378, securityGroup: {ref: nodes}}
                      - {protocol: TCP, portRange: 2381-65535, securityGroup: {ref: nodes}}
                      - {protocol: UDP, securityGroup: {ref: nodes}}
                      - {protocol: ICMP, securityGroup: {ref: nodes}}
                      - {protocol: 4, securityGroup: {ref: nodes}}
                      # The node ports, and kube-proxy's health check.
                      - {protocol: TCP, portRange: 30000-32767, cidr: "{{ .nodePortCIDR }}"}
                      - {protocol: UDP, portRange: 30000-32767, cidr: "{{ .nodePortCIDR }}"}
                      - {protocol: TCP, portRange: 10256, cidr: 10.6.0.0/16}
                  - name: control-plane
                    ingress:
                      - {protocol: TCP, portRange: 6443, cidr: 10.6.0.0/16}
                      - {protocol: TCP, portRange: 2379-2380, securityGroup: {ref: control-plane}}
                  # The cloud controller manager writes its rules into the one group with this tag, and Berth leaves them.
                  - name: services
                    tags: ["kubernetes.io/cluster/{{ .builtin.cluster.name }}=owned"]
    - name: machines
      definitions:
        - selector:
            apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1
            kind: BerthMachineTemplate
            matchResources: {controlPlane: true, machineDeploymentClass: {names: [workers]}}
          jsonPatches:
            - op: add
              path: /spec/template/spec/image
              valueFrom: {template: '{id: "{{ .image }}"}'}
            - op: add
              path: /spec/template/spec/flavor
              valueFrom: {template: '{name: "{{ .instanceType }}"}'}
            - op: add
              path: /spec/template/spec/tags
              valueFrom: {template: '["kubernetes.io/cluster/{{ .builtin.cluster.name }}=owned"]'}
        - selector:
            apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1
            kind: BerthMachineTemplate
            matchResources: {controlPlane: true}
          jsonPatches:
            - op: add
              path: /spec/template/spec/aws
              valueFrom: {template: '{instanceProfile: "{{ .controlPlaneProfile }}", metadataHopLimit: 2}'}
        - selector:
            apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1
            kind: BerthMachineTemplate
            matchResources: {machineDeploymentClass: {names: [workers]}}
          jsonPatches:
            - op: add
              path: /spec/template/spec/aws
              valueFrom: {template: '{instanceProfile: "{{ .workerProfile }}", metadataHopLimit: 2}'}
    - name: ssh-key
      enabledIf: '{{ ne .sshKey "none" }}'
      definitions:
        - selector:
            apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1
            kind: BerthMachineTemplate
            matchResources: {controlPlane: true, machineDeploymentClass: {names: [workers]}}
          jsonPatches:
            - op: add
              path: /spec/template/spec/sshKey
              valueFrom: {template: '{{ .sshKey }}'}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1
kind: BerthClusterTemplate
metadata:
  name: berth-aws
spec:
  template:
    spec:
      aws: {region: patched}
      subnet: {ref: vpc/private}
      routers:
        - name: public
          gateway: {}
          subnets: [{ref: vpc/public}]
        - name: private
          gateway:
            nat:
              subnet: {ref: vpc/public}
          subnets: [{ref: vpc/private}]
      apiServer:
        loadBalancer:
          subnets: [{ref: vpc/public}]
          publicIP: {}
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: KubeadmControlPlaneTemplate
metadata:
  name: berth-aws
spec:
  template:
    spec:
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
  name: berth-aws-control-plane
spec:
  template:
    spec:
      rootVolume: {sizeGiB: 40}
      ports:
        - name: main
          securityGroups: [{ref: nodes}, {ref: control-plane}, {ref: services}, {ref: node-ports}]
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: KubeadmConfigTemplate
metadata:
  name: berth-aws-workers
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
  name: berth-aws-workers
spec:
  template:
    spec:
      rootVolume: {sizeGiB: 40}
      ports:
        - name: main
          securityGroups: [{ref: nodes}, {ref: services}, {ref: node-ports}]
