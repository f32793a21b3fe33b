---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  name: loadbalancers.berth.dev
spec:
  group: berth.dev
  names:
    categories:
    - berth
    kind: LoadBalancer
    listKind: LoadBalancerList
    plural: loadbalancers
    singular: loadbalancer
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .status.addresses[0].address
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
        description: LoadBalancer is an Octavia load balancer or an AWS Network Load
          Balancer.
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
            description: LoadBalancerSpec describes a load balancer.
            properties:
              address:
                description: Address is a fixed private address on the first subnet.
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
              aws:
                description: AWS holds a Network Load Balancer's options.
                properties:
                  crossZone:
                    description: CrossZone sends traffic to members in every zone.
                    type: boolean
                  deregistrationDelay:
                    description: DeregistrationDelay is how long a member drains before
                      its server may go. The default is 300s.
                    pattern: ^([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h)){1,4}$
                    type: string
                type: object
              description:
                description: Description is free text.
                type: string
              displayName:
                description: DisplayName is the name in the cloud. The default is
                  STACK-NAME.
                type: string
              listeners:
                description: Listeners are keyed by name.
                items:
                  description: Listener is one port of a load balancer, with its members.
                  properties:
                    algorithm:
                      description: Algorithm defaults to the provider's own.
                      enum:
                      - RoundRobin
                      - LeastConnections
                      - SourceIP
                      - SourceIPPort
                      type: string
                    allowedCIDRs:
                      description: AllowedCIDRs limit the clients. The default is
                        anyone.
                      items:
                        type: string
                      type: array
                    aws:
                      description: AWS holds the options of a Network Load Balancer's
                        listener.
                      properties:
                        preserveClientIP:
                          description: PreserveClientIP shows members the clients'
                            addresses, which their groups must then admit. With UDP
                            it is always so.
                          type: boolean
                        securityPolicy:
                          description: SecurityPolicy names the TLS versions and ciphers.
                            The default is ELBSecurityPolicy-TLS13-1-2-2021-06.
                          type: string
                      type: object
                    certificate:
                      description: |-
                        Certificate has the balancer end TLS, and send members plain text. It is the address of a Barbican
                        secret for an HTTP listener on OpenStack, and an ARN for a TCP listener on AWS.
                      type: string
                    connectTimeout:
                      description: ConnectTimeout limits the wait for a member to
                        accept (OpenStack).
                      pattern: ^([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h)){1,4}$
                      type: string
                    connectionLimit:
                      description: ConnectionLimit caps the open connections (OpenStack).
                      format: int32
                      maximum: 2147483647
                      minimum: 1
                      type: integer
                    healthCheck:
                      description: HealthCheck takes failing members out of service.
                      properties:
                        healthyThreshold:
                          description: HealthyThreshold is how many passes bring a
                            member in. The default is 3.
                          format: int32
                          maximum: 2147483647
                          minimum: 0
                          type: integer
                        interval:
                          description: Interval is 10s by default.
                          pattern: ^([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h)){1,4}$
                          type: string
                        path:
                          description: Path is what an HTTP or HTTPS check asks for.
                            The default is /.
                          type: string
                        port:
                          description: Port defaults to the member's.
                          format: int32
                          maximum: 65535
                          minimum: 0
                          type: integer
                        protocol:
                          description: Protocol defaults to the listener's.
                          enum:
                          - TCP
                          - UDP
                          - HTTP
                          - HTTPS
                          type: string
                        timeout:
                          description: Timeout is 5s by default.
                          pattern: ^([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h)){1,4}$
                          type: string
                        unhealthyThreshold:
                          description: UnhealthyThreshold is how many failures take
                            a member out. The default is 3.
                          format: int32
                          maximum: 2147483647
                          minimum: 0
                          type: integer
                      type: object
                    idleTimeout:
                      description: IdleTimeout closes a connection that carries no
                        data.
                      pattern: ^([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h)){1,4}$
                      type: string
                    insertHeaders:
                      description: InsertHeaders are any of X-Forwarded-For, X-Forwarded-Port
                        and X-Forwarded-Proto, for an HTTP listener.
                      items:
                        type: string
                      type: array
                    members:
                      description: Members get the traffic. Members that it does not
                        list are removed.
                      items:
                        description: Member sets one of server, serverSet and address.
                        properties:
                          address:
                            description: Address adds a literal address.
                            type: string
                          backup:
                            description: Backup gives it traffic only while all other
                              members are down (OpenStack).
                            type: boolean
                          disabled:
                            description: Disabled keeps all traffic from it.
                            type: boolean
                          port:
                            description: 'Port picks another of the server''s ports,
                              as {name: PORT}.'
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
                                description: Tags selects the resource that has all
                                  of these tags (on AWS, key=value).
                                items:
                                  type: string
                                type: array
                            type: object
                          server:
                            description: Server adds that server's primary address,
                              in the balancer's family.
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
                                description: Tags selects the resource that has all
                                  of these tags (on AWS, key=value).
                                items:
                                  type: string
                                type: array
                            type: object
                          serverSet:
                            description: ServerSet adds each of that set's servers.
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
                                description: Tags selects the resource that has all
                                  of these tags (on AWS, key=value).
                                items:
                                  type: string
                                type: array
                            type: object
                          subnet:
                            description: Subnet picks the server's address on that
                              subnet, or says where a literal address is.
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
                                description: Tags selects the resource that has all
                                  of these tags (on AWS, key=value).
                                items:
                                  type: string
                                type: array
                            type: object
                          targetPort:
                            description: TargetPort defaults to the listener's port.
                            format: int32
                            maximum: 65535
                            minimum: 0
                            type: integer
                          weight:
                            description: Weight is its share of new connections, 1
                              by default. With 0 it only finishes those that it has
                              (OpenStack).
                            format: int32
                            maximum: 256
                            minimum: 0
                            type: integer
                        type: object
                      type: array
                    name:
                      description: Name identifies the listener within its balancer.
                      type: string
                    port:
                      description: Port is the port that clients connect to.
                      format: int32
                      maximum: 65535
                      minimum: 1
                      type: integer
                    protocol:
                      description: Protocol is TCP by default. HTTP needs OpenStack.
                      enum:
                      - TCP
                      - UDP
                      - HTTP
                      type: string
                    proxyProtocol:
                      description: ProxyProtocol is None by default.
                      enum:
                      - None
                      - V1
                      - V2
                      type: string
                    renamedFrom:
                      description: RenamedFrom is the name that it had. Its marks
                        and default names are rewritten, and nothing is made or deleted.
                      type: string
                    sessionPersistence:
                      description: SessionPersistence is None by default.
                      enum:
                      - None
                      - ClientIP
                      type: string
                  required:
                  - name
                  - port
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              openstack:
                description: OpenStack holds Octavia's options.
                properties:
                  flavor:
                    description: Flavor selects an Octavia flavor.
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
                  provider:
                    description: Provider is amphora, ovn or another that the cloud
                      offers.
                    type: string
                  zone:
                    description: Zone is an Octavia availability zone.
                    type: string
                type: object
              publicIP:
                description: PublicIP makes it public. On AWS each subnet gets one,
                  and it cannot be added or dropped later.
                properties:
                  address:
                    description: Address asks the cloud for this exact address, where
                      its policy allows that.
                    type: string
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
                  description:
                    description: Description is free text.
                    type: string
                  from:
                    description: From takes an address that exists, or draws from
                      a pool.
                    properties:
                      pool:
                        description: Pool is a PublicIPPool of the stack.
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
                            description: Tags selects the resource that has all of
                              these tags (on AWS, key=value).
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
                            description: Name selects by exact cloud name. A public
                              address's name is the address.
                            type: string
                          ref:
                            description: Ref names an object of the stack. A subnet
                              is NETWORK/SUBNET.
                            type: string
                          tags:
                            description: Tags selects the resource that has all of
                              these tags (on AWS, key=value).
                            items:
                              type: string
                            type: array
                        type: object
                    type: object
                  network:
                    description: Network is the external network to allocate from
                      (OpenStack).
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
                  retain:
                    description: |-
                      Retain keeps the resource, and what it needs, through destroy and prune.
                      It is stored in the cloud, so only an explicit false clears it.
                    type: boolean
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
                  tags:
                    description: Tags are added to the address (on AWS, key=value).
                      Other tags stay.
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
              subnets:
                description: 'Subnets hold its addresses: one on OpenStack, one for
                  each zone on AWS. The first sets its IP family.'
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
              tags:
                description: Tags are added to the resource (on AWS, key=value). Other
                  tags stay.
                items:
                  type: string
                type: array
            required:
            - subnets
            type: object
          status:
            description: LoadBalancerStatus reports a load balancer.
            properties:
              addresses:
                description: Addresses are its private addresses, then its public
                  ones.
                items:
                  description: Address is one reported address, in bare canonical
                    form.
                  properties:
                    address:
                      description: Address is the address.
                      type: string
                    source:
                      description: Source is the external network or pool that a public
                        address came from.
                      type: string
                    type:
                      description: Type says what sort of address it is.
                      type: string
                  required:
                  - address
                  - type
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
              id:
                description: ID is the cloud ID of the object's main resource.
                type: string
              listeners:
                description: Listeners are those that have a pool of members.
                items:
                  description: ListenerStatus reports a listener.
                  properties:
                    members:
                      description: Members are in address order.
                      items:
                        description: MemberStatus reports a member.
                        properties:
                          address:
                            description: Address is the member's address.
                            type: string
                          port:
                            description: Port is the member's port.
                            format: int32
                            type: integer
                        required:
                        - address
                        - port
                        type: object
                      type: array
                    name:
                      description: Name is the name in the spec.
                      type: string
                  required:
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
