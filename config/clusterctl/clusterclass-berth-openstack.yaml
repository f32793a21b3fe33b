# The cluster of cluster-template-openstack.yaml as a ClusterClass.
apiVersion: cluster.x-k8s.io/v1beta2
kind: ClusterClass
metadata:
  name: berth-openstack
spec:
  infrastructure:
    templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1, kind: BerthClusterTemplate, name: berth-openstack}
  controlPlane:
    templateRef: {apiVersion: controlplane.cluster.x-k8s.io/v1beta2, kind: KubeadmControlPlaneTemplate, name: berth-openstack}
    machineInfrastructure:
      templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1, kind: BerthMachineTemplate, name: berth-openstack-control-plane}
  workers:
    machineDeployments:
      - class: workers
        bootstrap:
          templateRef: {apiVersion: bootstrap.cluster.x-k8s.io/v1beta2, kind: KubeadmConfigTemplate, name: berth-openstack-workers}
        infrastructure:
          templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1, kind: BerthMachineTemplate, name: berth-openstack-workers}
        healthCheck:
          checks:
            nodeStartupTimeoutSeconds: 1200
            # Ready is False on every node until a CNI is installed, so only a node that has gone silent is replaced.
            unhealthyNodeConditions:
              - {type: Ready, status: Unknown, timeoutSeconds: 300}
  variables:
    - name: cloud
      required: true
      schema:
        openAPIV3Schema: {type: string, description: "The entry of clouds.yaml."}
    - name: image
      required: true
      schema:
        openAPIV3Schema: {type: string, description: "The name of an image with kubeadm and cloud-init."}
    - name: flavor
      required: true
      schema:
        openAPIV3Schema: {type: string, description: "The name of a flavor."}
    - name: externalNetwork
      required: false
      schema:
        openAPIV3Schema: {type: string, default: public, description: "The name of the external network."}
    - name: dnsServers
      required: false
      schema:
        openAPIV3Schema: {type: array, default: [], items: {type: string}, description: "The nodes' resolvers."}
    - name: nodeCIDR
      required: false
      schema:
        openAPIV3Schema: {type: string, default: 10.6.0.0/24, description: "The nodes' range."}
    - name: nodePortCIDR
      required: false
      schema:
        openAPIV3Schema: {type: string, description: "Who reaches every node port. The default is nodeCIDR."}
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
              path: /spec/template/spec/openstack
              valueFrom: {template: '{cloud: "{{ .cloud }}"}'}
            - op: add
              path: /spec/template/spec/credentialsRef
              valueFrom: {template: '{name: "{{ .builtin.cluster.name }}-cloud"}'}
            - op: add
              path: /spec/template/spec/networks
              valueFrom:
                template: |
                  - name: nodes
                    subnets:
                      - name: main
                        cidr: "{{ .nodeCIDR }}"
                        dnsServers: {{ toJson .dnsServers }}
            - op: add
              path: /spec/template/spec/routers
              valueFrom:
                template: |
                  - name: edge
                    gateway:
                      network: {name: "{{ .externalNetwork }}"}
                    subnets: [{ref: nodes/main}]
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
                      # The node ports, for a balancer on the subnet. The group node-ports admits each Service's own clients.
                      - {protocol: TCP, portRange: 30000-32767, cidr: "{{ .nodePortCIDR | default .nodeCIDR }}"}
                      - {protocol: UDP, portRange: 30000-32767, cidr: "{{ .nodePortCIDR | default .nodeCIDR }}"}
                  - name: control-plane
                    ingress:
                      # An OVN balancer keeps its clients' addresses. The machines have no public address of their own.
                      - {protocol: TCP, portRange: 6443, cidr: 0.0.0.0/0}
                      - {protocol: TCP, portRange: 2379-2380, securityGroup: {ref: control-plane}}
    - name: machines
      definitions:
        - selector:
            apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1
            kind: BerthMachineTemplate
            matchResources: {controlPlane: true, machineDeploymentClass: {names: [workers]}}
          jsonPatches:
            - op: add
              path: /spec/template/spec/image
              valueFrom: {template: '{name: "{{ .image }}"}'}
            - op: add
              path: /spec/template/spec/flavor
              valueFrom: {template: '{name: "{{ .flavor }}"}'}
    # Berth's variable is put together here, so that this file works both with and without clusterctl's substitution.
    - name: node-ip
      definitions:
        - selector:
            apiVersion: controlplane.cluster.x-k8s.io/v1beta2
            kind: KubeadmControlPlaneTemplate
            matchResources: {controlPlane: true}
          jsonPatches:
            - op: add
              path: /spec/template/spec/kubeadmConfigSpec/initConfiguration/nodeRegistration/kubeletExtraArgs/-
              valueFrom: {template: '{name: node-ip, value: "{{ "$" }}{berth.address}"}'}
            - op: add
              path: /spec/template/spec/kubeadmConfigSpec/joinConfiguration/nodeRegistration/kubeletExtraArgs/-
              valueFrom: {template: '{name: node-ip, value: "{{ "$" }}{berth.address}"}'}
        - selector:
            apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
            kind: KubeadmConfigTemplate
            matchResources: {machineDeploymentClass: {names: [workers]}}
          jsonPatches:
            - op: add
              path: /spec/template/spec/joinConfiguration/nodeRegistration/kubeletExtraArgs/-
              valueFrom: {template: '{name: node-ip, value: "{{ "$" }}{berth.address}"}'}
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
  name: berth-openstack
spec:
  template:
    spec:
      openstack: {}
      subnet: {ref: nodes/main}
      serverGroups:
        - {name: control-plane, policy: SoftAntiAffinity}
      apiServer:
        loadBalancer:
          subnets: [{ref: nodes/main}]
          publicIP: {}
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: KubeadmControlPlaneTemplate
metadata:
  name: berth-openstack
spec:
  template:
    spec:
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
        joinConfiguration:
          nodeRegistration:
            name: "{{ local_hostname }}"
            kubeletExtraArgs:
              - {name: cloud-provider, value: external}
              - {name: provider-id, value: "openstack:///{{ instance_id }}"}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1
kind: BerthMachineTemplate
metadata:
  name: berth-openstack-control-plane
spec:
  template:
    spec:
      serverGroup: {ref: control-plane}
      userData:
        vars:
          address: {addressOf: {server: {ref: self}}}
      ports:
        - name: main
          securityGroups: [{ref: nodes}, {ref: control-plane}, {ref: node-ports}]
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: KubeadmConfigTemplate
metadata:
  name: berth-openstack-workers
spec:
  template:
    spec:
      joinConfiguration:
        nodeRegistration:
          name: "{{ local_hostname }}"
          kubeletExtraArgs:
            - {name: cloud-provider, value: external}
            - {name: provider-id, value: "openstack:///{{ instance_id }}"}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1
kind: BerthMachineTemplate
metadata:
  name: berth-openstack-workers
spec:
  template:
    spec:
      userData:
        vars:
          address: {addressOf: {server: {ref: self}}}
      ports:
        - name: main
          securityGroups: [{ref: nodes}, {ref: node-ports}]
