# A cluster of the ClusterClass berth-openstack. It needs Cluster API's feature gate ClusterTopology.
# The Secret ${CLUSTER_NAME}-cloud must have the key clouds.yaml. The image must have kubeadm and cloud-init.
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: "${CLUSTER_NAME}"
spec:
  clusterNetwork:
    pods:
      cidrBlocks: ["${POD_CIDR:=192.168.0.0/16}"]
  topology:
    classRef: {name: berth-openstack}
    version: "${KUBERNETES_VERSION}"
    controlPlane:
      replicas: ${CONTROL_PLANE_MACHINE_COUNT}
    workers:
      machineDeployments:
        - name: workers
          class: workers
          replicas: ${WORKER_MACHINE_COUNT}
    variables:
      - name: cloud
        value: "${OPENSTACK_CLOUD}"
      - name: image
        value: "${OPENSTACK_IMAGE}"
      - name: flavor
        value: "${OPENSTACK_FLAVOR}"
      - name: externalNetwork
        value: "${OPENSTACK_EXTERNAL_NETWORK:=public}"
      - name: dnsServers
        value: ${OPENSTACK_DNS_SERVERS:=[]}
      - name: nodeCIDR
        value: "${NODE_CIDR:=10.6.0.0/24}"
      - name: nodePortCIDR
        value: "${NODE_PORT_CIDR:=${NODE_CIDR:=10.6.0.0/24}}"
      - name: sshKey
        value: "${SSH_KEY:=none}"
