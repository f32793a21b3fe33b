---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  name: publicips.berth.dev
spec:
  group: berth.dev
  names:
    categories:
    - berth
    kind: PublicIP
    listKind: PublicIPList
    plural: publicips
    singular: publicip
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .status.address
      name: Address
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
        description: PublicIP is a floating IP or an Elastic IP that stands apart
          from any port.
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
            description: |-
              PublicIPSpec describes a public address. A port takes it with
              publicIP: {from: {publicIP: {ref: NAME}}}.
            properties:
              address:
                description: Address asks the cloud for this exact address, where
                  its policy allows that.
                type: string
              adopt:
                description: Adopt takes over an existing resource instead of creating
                  one.
                properties:
                  acceptLoss:
                    description: |-
                      AcceptLoss lets an adopted server be replaced or deleted although the cloud
                      may delete ports and volumes with it. Whatever of the object is gone is then
                      made anew, where otherwise a missing ID is an error.
                    type: boolean
                  id:
                    description: ID is the resource's cloud ID.
                    type: string
                required:
                - id
                type: object
              description:
                description: Description is free text.
                type: string
              from:
                description: From takes an address that exists, or draws from a pool.
                properties:
                  pool:
                    description: Pool is a PublicIPPool of the stack.
                    properties:
                      id:
                        description: ID selects by cloud ID.
                        type: string
                      name:
                        description: Name selects by exact cloud name. A public address's
                          name is the address.
                        type: string
                      ref:
                        description: Ref names an object of the stack. A subnet is
                          NETWORK/SUBNET.
                        type: string
                      tags:
                        description: Tags selects the resource that has all of these
                          tags (on AWS, key=value).
                        items:
                          type: string
                        type: array
                    type: object
                  publicIP:
                    description: PublicIP is a PublicIP of the stack, or an address
                      to borrow. A borrowed one is never released.
                    properties:
                      id:
                        description: ID selects by cloud ID.
                        type: string
                      name:
                        description: Name selects by exact cloud name. A public address's
                          name is the address.
                        type: string
                      ref:
                        description: Ref names an object of the stack. A subnet is
                          NETWORK/SUBNET.
                        type: string
                      tags:
                        description: Tags selects the resource that has all of these
                          tags (on AWS, key=value).
                        items:
                          type: string
                        type: array
                    type: object
                type: object
              network:
                description: Network is the external network to allocate from (OpenStack).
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
                description: |-
                  Retain keeps the resource, and what it needs, through destroy and prune.
                  It is stored in the cloud, so only an explicit false clears it.
                type: boolean
              stack:
                description: Stack names the Stack. It may be left out when there
                  is only one.
                type: string
              subnet:
                description: Subnet is the subnet of an external network to allocate
                  from (OpenStack).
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
              tags:
                description: Tags are added to the address (on AWS, key=value). Other
                  tags stay.
                items:
                  type: string
                type: array
            type: object
          status:
            description: PublicIPStatus reports a public address.
            properties:
              address:
                description: Address is the address.
                type: string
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
              id:
                description: ID is the cloud ID of the object's main resource.
                type: string
              portID:
                description: PortID is the cloud ID of the port that it is on.
                type: string
              source:
                description: Source is the external network or pool that it came from.
                type: string
            type: object
        required:
        - metadata
        type: object
    served: true
    storage: true
    subresources:
      status: {}
