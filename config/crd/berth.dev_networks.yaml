---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  name: networks.berth.dev
spec:
  group: berth.dev
  names:
    categories:
    - berth
    kind: Network
    listKind: NetworkList
    plural: networks
    singular: network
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
        description: Network is a Neutron network or a VPC, with its subnets.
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
            description: NetworkSpec describes a network.
            properties:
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
              aws:
                description: AWS holds the VPC's options.
                properties:
                  cidrs:
                    description: CIDRs are the VPC's IPv4 ranges. The first cannot
                      change.
                    items:
                      type: string
                    type: array
                  dnsHostnames:
                    description: DNSHostnames gives instances DNS names.
                    type: boolean
                type: object
              description:
                description: Description is free text.
                type: string
              displayName:
                description: DisplayName is the name in the cloud. The default is
                  STACK-NAME.
                type: string
              openstack:
                description: OpenStack holds Neutron's options.
                properties:
                  mtu:
                    description: MTU is the largest packet size.
                    format: int32
                    maximum: 2147483647
                    minimum: 0
                    type: integer
                  portSecurity:
                    description: PortSecurity is the default for new ports.
                    type: boolean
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
              subnets:
                description: Subnets are keyed by name.
                items:
                  description: Subnet is one address range of a network.
                  properties:
                    adopt:
                      description: Adopt takes over an existing resource instead of
                        creating one.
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
                    allocationPools:
                      description: AllocationPools limit the addresses that the cloud
                        hands out (OpenStack).
                      items:
                        description: AddressRange runs from start to end, both included.
                        properties:
                          end:
                            description: End is the last address.
                            type: string
                          start:
                            description: Start is the first address.
                            type: string
                        required:
                        - end
                        - start
                        type: object
                      type: array
                    aws:
                      description: AWS holds EC2's options.
                      properties:
                        mapPublicIPOnLaunch:
                          description: MapPublicIPOnLaunch gives other tools' instances
                            an Amazon address. Berth's never get one.
                          type: boolean
                      type: object
                    cidr:
                      description: CIDR is the IPv4 or IPv6 range. Left out, the subnet
                        pool chooses it.
                      type: string
                    description:
                      description: Description is free text.
                      type: string
                    displayName:
                      description: DisplayName is the name in the cloud. The default
                        is STACK-NAME.
                      type: string
                    dnsServers:
                      description: DNSServers are given out by DHCP, in order (OpenStack).
                      items:
                        type: string
                      type: array
                    family:
                      description: Family is that of a range that the pool chooses.
                        The default is IPv4.
                      enum:
                      - IPv4
                      - IPv6
                      type: string
                    gateway:
                      description: Gateway is the router's address, or None. The default
                        is the first address (OpenStack).
                      type: string
                    hostRoutes:
                      description: HostRoutes are given out by DHCP (OpenStack).
                      items:
                        description: HostRoute is a route for the servers of a subnet.
                        properties:
                          destination:
                            description: Destination is a CIDR.
                            type: string
                          nextHop:
                            description: NextHop is the address that the traffic goes
                              to.
                            type: string
                        required:
                        - destination
                        - nextHop
                        type: object
                      type: array
                    name:
                      description: Name identifies the subnet within its network.
                      type: string
                    openstack:
                      description: OpenStack holds Neutron's options.
                      properties:
                        dhcp:
                          description: DHCP is on by default.
                          type: boolean
                        ipv6Mode:
                          description: IPv6Mode sets both the address mode and the
                            router advertisement mode.
                          enum:
                          - SLAAC
                          - DHCPv6Stateful
                          - DHCPv6Stateless
                          type: string
                      type: object
                    prefixLength:
                      description: PrefixLength is the size of a range that the pool
                        chooses, such as 24. The default is the pool's.
                      format: int32
                      maximum: 128
                      minimum: 0
                      type: integer
                    renamedFrom:
                      description: RenamedFrom is the name that it had. Its marks
                        and default names are rewritten, and nothing is made or deleted.
                      type: string
                    retain:
                      description: |-
                        Retain keeps the resource, and what it needs, through destroy and prune.
                        It is stored in the cloud, so only an explicit false clears it.
                      type: boolean
                    subnetPool:
                      description: SubnetPool is the Neutron subnet pool, or the VPC's
                        IPAM pool, that the range comes from.
                      properties:
                        id:
                          description: ID selects by cloud ID.
                          type: string
                        name:
                          description: Name selects by exact cloud name. A public
                            address's name is the address.
                          type: string
                        ref:
                          description: Ref names an object of the stack. A subnet
                            is NETWORK/SUBNET.
                          type: string
                        tags:
                          description: Tags selects the resource that has all of these
                            tags (on AWS, key=value).
                          items:
                            type: string
                          type: array
                      type: object
                    tags:
                      description: Tags are added to the resource (on AWS, key=value).
                        Other tags stay.
                      items:
                        type: string
                      type: array
                    zone:
                      description: Zone is the availability zone (AWS).
                      type: string
                  required:
                  - name
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              tags:
                description: Tags are added to the resource (on AWS, key=value). Other
                  tags stay.
                items:
                  type: string
                type: array
            type: object
          status:
            description: NetworkStatus reports a network.
            properties:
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
              subnets:
                description: Subnets are those that exist.
                items:
                  description: SubnetStatus reports a subnet.
                  properties:
                    cidr:
                      description: CIDR is the range.
                      type: string
                    id:
                      description: ID is the cloud ID.
                      type: string
                    name:
                      description: Name is the name in the spec.
                      type: string
                  required:
                  - cidr
                  - id
                  - name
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
