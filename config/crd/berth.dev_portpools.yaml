---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  name: portpools.berth.dev
spec:
  group: berth.dev
  names:
    categories:
    - berth
    kind: PortPool
    listKind: PortPoolList
    plural: portpools
    singular: portpool
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Message
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: PortPool is a set of ports that servers claim one at a time.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: PortPoolSpec describes a pool of ports.
            properties:
              addresses:
                description: Addresses has the stack keep one member for each of these
                  addresses.
                items:
                  type: string
                type: array
              match:
                description: Match selects resources that exist already. They outlive
                  the stack.
                properties:
                  addresses:
                    description: Addresses holds an address of each member.
                    items:
                      type: string
                    type: array
                  name:
                    description: Name is a member's exact cloud name.
                    type: string
                  tags:
                    description: Tags must all be on a member (on AWS, key=value).
                    items:
                      type: string
                    type: array
                type: object
              network:
                description: Network is the members' network. It may be left out beside
                  subnet.
                properties:
                  id:
                    description: ID selects by cloud ID.
                    type: string
                  name:
                    description: Name selects by exact cloud name. A public address's
                      name is the address.
                    type: string
                  ref:
                    description: Ref names an object of the stack. A subnet is NETWORK/SUBNET.
                    type: string
                  tags:
                    description: Tags selects the resource that has all of these tags
                      (on AWS, key=value).
                    items:
                      type: string
                    type: array
                type: object
              renamedFrom:
                description: RenamedFrom is the name that it had. Its marks and default
                  names are rewritten, and nothing is made or deleted.
                type: string
              retain:
                description: Retain keeps the members that the stack made through
                  destroy and prune.
                type: boolean
              securityGroups:
                description: SecurityGroups are set on the members that the stack
                  makes.
                items:
                  description: |-
                    Reference points at an object of the stack, or selects a resource that
                    exists already. Exactly one field is set.
                  properties:
                    id:
                      description: ID selects by cloud ID.
                      type: string
                    name:
                      description: Name selects by exact cloud name. A public address's
                        name is the address.
                      type: string
                    ref:
                      description: Ref names an object of the stack. A subnet is NETWORK/SUBNET.
                      type: string
                    tags:
                      description: Tags selects the resource that has all of these
                        tags (on AWS, key=value).
                      items:
                        type: string
                      type: array
                  type: object
                type: array
              size:
                description: Size has the stack keep this many members.
                format: int32
                maximum: 100000
                minimum: 0
                type: integer
              stack:
                description: Stack names the Stack. It may be left out when there
                  is only one.
                type: string
              subnet:
                description: Subnet is the members' subnet.
                properties:
                  id:
                    description: ID selects by cloud ID.
                    type: string
                  name:
                    description: Name selects by exact cloud name. A public address's
                      name is the address.
                    type: string
                  ref:
                    description: Ref names an object of the stack. A subnet is NETWORK/SUBNET.
                    type: string
                  tags:
                    description: Tags selects the resource that has all of these tags
                      (on AWS, key=value).
                    items:
                      type: string
                    type: array
                type: object
            type: object
          status:
            description: PoolStatus reports a pool.
            properties:
              claimed:
                description: Claimed members are held by this stack or another.
                items:
                  description: PoolMember reports one member of a pool.
                  properties:
                    address:
                      description: Address is its first address.
                      type: string
                    id:
                      description: ID is the cloud ID.
                      type: string
                    reason:
                      description: Reason says who claims it, or which check it fails.
                      type: string
                  required:
                  - id
                  type: object
                type: array
              conditions:
                description: Conditions holds Ready.
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              free:
                description: Free members can be claimed.
                items:
                  description: PoolMember reports one member of a pool.
                  properties:
                    address:
                      description: Address is its first address.
                      type: string
                    id:
                      description: ID is the cloud ID.
                      type: string
                    reason:
                      description: Reason says who claims it, or which check it fails.
                      type: string
                  required:
                  - id
                  type: object
                type: array
              id:
                description: ID is the cloud ID of the object's main resource.
                type: string
              unfit:
                description: Unfit members fail a check.
                items:
                  description: PoolMember reports one member of a pool.
                  properties:
                    address:
                      description: Address is its first address.
                      type: string
                    id:
                      description: ID is the cloud ID.
                      type: string
                    reason:
                      description: Reason says who claims it, or which check it fails.
                      type: string
                  required:
                  - id
                  type: object
                type: array
            type: object
        required:
        - metadata
        type: object
    served: true
    storage: true
    subresources:
      status: {}
