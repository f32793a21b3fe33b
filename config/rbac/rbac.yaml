apiVersion: v1
kind: ServiceAccount
metadata:
  name: berth-controller
  namespace: berth-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: berth-controller
rules:
  # Patch is for finalizers and annotations. The controller creates and deletes no object.
  - apiGroups: [berth.dev]
    resources:
      - stacks
      - networks
      - routers
      - routes
      - securitygroups
      - ports
      - portpools
      - publicips
      - publicippools
      - servers
      - serversets
      - servergroups
      - loadbalancers
    verbs: [list, watch, patch]
  - apiGroups: [berth.dev]
    resources:
      - stacks/status
      - networks/status
      - routers/status
      - routes/status
      - securitygroups/status
      - ports/status
      - portpools/status
      - publicips/status
      - publicippools/status
      - servers/status
      - serversets/status
      - servergroups/status
      - loadbalancers/status
    verbs: [patch]
  - apiGroups: [""]
    resources: [secrets]
    verbs: [get, list, watch, patch]
  - apiGroups: [events.k8s.io]
    resources: [events]
    verbs: [create, patch]
  # For Cluster API. The controller also fills in controlPlaneEndpoint and providerID.
  - apiGroups: [infrastructure.cluster.x-k8s.io]
    resources: [berthclusters, berthmachines]
    verbs: [list, watch, patch]
  - apiGroups: [infrastructure.cluster.x-k8s.io]
    resources: [berthclusters/status, berthmachines/status]
    verbs: [patch]
  - apiGroups: [cluster.x-k8s.io]
    resources: [clusters, machines]
    verbs: [list, watch]
  # The rest is for Services.
  - apiGroups: [""]
    resources: [services]
    verbs: [list, watch, patch]
  - apiGroups: [""]
    resources: [services/status]
    verbs: [patch]
  - apiGroups: [""]
    resources: [nodes]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [namespaces]
    resourceNames: [kube-system]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: berth-controller
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: berth-controller}
subjects:
  - {kind: ServiceAccount, name: berth-controller, namespace: berth-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: berth-leader-election
  namespace: berth-system
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, create, update]
  - apiGroups: [""]
    resources: [events]
    verbs: [create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: berth-leader-election
  namespace: berth-system
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: berth-leader-election}
subjects:
  - {kind: ServiceAccount, name: berth-controller, namespace: berth-system}
