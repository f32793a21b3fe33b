# A cluster of the ClusterClass berth-aws. It needs Cluster API's feature gate ClusterTopology.
# The Secret ${CLUSTER_NAME}-cloud must have the keys AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY. The image must have kubeadm and cloud-init.
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: "${CLUSTER_NAME}"
spec:
  clusterNetwork:
    pods:
      cidrBlocks: ["${POD_CIDR:=192.168.0.0/16}"]
  topology:
    classRef: {name: berth-aws}
    version: "${KUBERNETES_VERSION}"
    controlPlane:
      replicas: ${CONTROL_PLANE_MACHINE_COUNT}
    workers:
      machineDeployments:
        - name: workers
          class: workers
          replicas: ${WORKER_MACHINE_COUNT}
    variables:
      - name: region
        value: "${AWS_REGION}"
      - name: zone
        value: "${AWS_ZONE}"
      - name: image
        value: "${AWS_IMAGE}"
      - name: instanceType
        value: "${AWS_INSTANCE_TYPE:=t3.large}"
      - name: controlPlaneProfile
        value: "${AWS_CONTROL_PLANE_PROFILE}"
      - name: workerProfile
        value: "${AWS_WORKER_PROFILE}"
      - name: nodePortCIDR
        value: "${NODE_PORT_CIDR:=10.6.0.0/16}"
      - name: sshKey
        value: "${SSH_KEY:=none}"
