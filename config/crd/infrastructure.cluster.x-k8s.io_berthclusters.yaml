---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  labels:
    cluster.x-k8s.io/v1beta2: v1alpha1
  name: berthclusters.infrastructure.cluster.x-k8s.io
spec:
  group: infrastructure.cluster.x-k8s.io
  names:
    categories:
    - cluster-api
    kind: BerthCluster
    listKind: BerthClusterList
    plural: berthclusters
    singular: berthcluster
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .spec.controlPlaneEndpoint.host
      name: Endpoint
      type: string
    - jsonPath: .metadata.annotations.berth\.dev/stack
      name: Stack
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
        description: 'BerthCluster is the infrastructure of a Cluster: one stack,
          which its machines join.'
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
              BerthClusterSpec is a Stack's spec with the stack's objects. The cluster and its machines refer
              to those by {ref: NAME}. One that is dropped from its list is removed from the cloud.
            properties:
              apiServer:
                description: APIServer is what Berth makes for the endpoint. Without
                  it, the endpoint is somebody else's.
                properties:
                  loadBalancer:
                    description: |-
                      LoadBalancer has by default one listener, on the endpoint's port. A listener without members
                      gets the control-plane machines, and a member that names no server or address stands for each of them.
                    properties:
                      address:
                        description: Address is a fixed private address on the first
                          subnet.
                        type: string
                      adopt:
                        description: Adopt takes over an existing resource instead
                          of creating one.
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
                            description: CrossZone sends traffic to members in every
                              zone.
                            type: boolean
                          deregistrationDelay:
                            description: DeregistrationDelay is how long a member
                              drains before its server may go. The default is 300s.
                            pattern: ^([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h)){1,4}$
                            type: string
                        type: object
                      description:
                        description: Description is free text.
                        type: string
                      displayName:
                        description: DisplayName is the name in the cloud. The default
                          is STACK-NAME.
                        type: string
                      listeners:
                        description: Listeners are keyed by name.
                        items:
                          description: Listener is one port of a load balancer, with
                            its members.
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
                              description: AllowedCIDRs limit the clients. The default
                                is anyone.
                              items:
                                type: string
                              type: array
                            aws:
                              description: AWS holds the options of a Network Load
                                Balancer's listener.
                              properties:
                                preserveClientIP:
                                  description: PreserveClientIP shows members the
                                    clients' addresses, which their groups must then
                                    admit. With UDP it is always so.
                                  type: boolean
                                securityPolicy:
                                  description: SecurityPolicy names the TLS versions
                                    and ciphers. The default is ELBSecurityPolicy-TLS13-1-2-2021-06.
                                  type: string
                              type: object
                            certificate:
                              description: |-
                                Certificate has the balancer end TLS, and send members plain text. It is the address of a Barbican
                                secret for an HTTP listener on OpenStack, and an ARN for a TCP listener on AWS.
                              type: string
                            connectTimeout:
                              description: ConnectTimeout limits the wait for a member
                                to accept (OpenStack).
                              pattern: ^([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h)){1,4}$
                              type: string
                            connectionLimit:
                              description: ConnectionLimit caps the open connections
                                (OpenStack).
                              format: int32
                              maximum: 2147483647
                              minimum: 1
                              type: integer
                            healthCheck:
                              description: HealthCheck takes failing members out of
                                service.
                              properties:
                                healthyThreshold:
                                  description: HealthyThreshold is how many passes
                                    bring a member in. The default is 3.
                                  format: int32
                                  maximum: 2147483647
                                  minimum: 0
                                  type: integer
                                interval:
                                  description: Interval is 10s by default.
                                  pattern: ^([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h)){1,4}$
                                  type: string
                                path:
                                  description: Path is what an HTTP or HTTPS check
                                    asks for. The default is /.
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
                                  description: UnhealthyThreshold is how many failures
                                    take a member out. The default is 3.
                                  format: int32
                                  maximum: 2147483647
                                  minimum: 0
                                  type: integer
                              type: object
                            idleTimeout:
                              description: IdleTimeout closes a connection that carries
                                no data.
                              pattern: ^([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h)){1,4}$
                              type: string
                            insertHeaders:
                              description: InsertHeaders are any of X-Forwarded-For,
                                X-Forwarded-Port and X-Forwarded-Proto, for an HTTP
                                listener.
                              items:
                                type: string
                              type: array
                            members:
                              description: Members get the traffic. Members that it
                                does not list are removed.
                              items:
                                description: Member sets one of server, serverSet
                                  and address.
                                properties:
                                  address:
                                    description: Address adds a literal address.
                                    type: string
                                  backup:
                                    description: Backup gives it traffic only while
                                      all other members are down (OpenStack).
                                    type: boolean
                                  disabled:
                                    description: Disabled keeps all traffic from it.
                                    type: boolean
                                  port:
                                    description: 'Port picks another of the server''s
                                      ports, as {name: PORT}.'
                                    properties:
                                      id:
                                        description: ID selects by cloud ID.
                                        type: string
                                      name:
                                        description: Name selects by exact cloud name.
                                          A public address's name is the address.
                                        type: string
                                      ref:
                                        description: Ref names an object of the stack.
                                          A subnet is NETWORK/SUBNET.
                                        type: string
                                      tags:
                                        description: Tags selects the resource that
                                          has all of these tags (on AWS, key=value).
                                        items:
                                          type: string
                                        type: array
                                    type: object
                                  server:
                                    description: Server adds that server's primary
                                      address, in the balancer's family.
                                    properties:
                                      id:
                                        description: ID selects by cloud ID.
                                        type: string
                                      name:
                                        description: Name selects by exact cloud name.
                                          A public address's name is the address.
                                        type: string
                                      ref:
                                        description: Ref names an object of the stack.
                                          A subnet is NETWORK/SUBNET.
                                        type: string
                                      tags:
                                        description: Tags selects the resource that
                                          has all of these tags (on AWS, key=value).
                                        items:
                                          type: string
                                        type: array
                                    type: object
                                  serverSet:
                                    description: ServerSet adds each of that set's
                                      servers.
                                    properties:
                                      id:
                                        description: ID selects by cloud ID.
                                        type: string
                                      name:
                                        description: Name selects by exact cloud name.
                                          A public address's name is the address.
                                        type: string
                                      ref:
                                        description: Ref names an object of the stack.
                                          A subnet is NETWORK/SUBNET.
                                        type: string
                                      tags:
                                        description: Tags selects the resource that
                                          has all of these tags (on AWS, key=value).
                                        items:
                                          type: string
                                        type: array
                                    type: object
                                  subnet:
                                    description: Subnet picks the server's address
                                      on that subnet, or says where a literal address
                                      is.
                                    properties:
                                      id:
                                        description: ID selects by cloud ID.
                                        type: string
                                      name:
                                        description: Name selects by exact cloud name.
                                          A public address's name is the address.
                                        type: string
                                      ref:
                                        description: Ref names an object of the stack.
                                          A subnet is NETWORK/SUBNET.
                                        type: string
                                      tags:
                                        description: Tags selects the resource that
                                          has all of these tags (on AWS, key=value).
                                        items:
                                          type: string
                                        type: array
                                    type: object
                                  targetPort:
                                    description: TargetPort defaults to the listener's
                                      port.
                                    format: int32
                                    maximum: 65535
                                    minimum: 0
                                    type: integer
                                  weight:
                                    description: Weight is its share of new connections,
                                      1 by default. With 0 it only finishes those
                                      that it has (OpenStack).
                                    format: int32
                                    maximum: 256
                                    minimum: 0
                                    type: integer
                                type: object
                              type: array
                            name:
                              description: Name identifies the listener within its
                                balancer.
                              type: string
                            port:
                              description: Port is the port that clients connect to.
                              format: int32
                              maximum: 65535
                              minimum: 1
                              type: integer
                            protocol:
                              description: Protocol is TCP by default. HTTP needs
                                OpenStack.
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
                              description: RenamedFrom is the name that it had. Its
                                marks and default names are rewritten, and nothing
                                is made or deleted.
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
                          provider:
                            description: Provider is amphora, ovn or another that
                              the cloud offers.
                            type: string
                          zone:
                            description: Zone is an Octavia availability zone.
                            type: string
                        type: object
                      publicIP:
                        description: PublicIP makes it public. On AWS each subnet
                          gets one, and it cannot be added or dropped later.
                        properties:
                          address:
                            description: Address asks the cloud for this exact address,
                              where its policy allows that.
                            type: string
                          adopt:
                            description: Adopt takes over an existing resource instead
                              of creating one.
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
                            description: From takes an address that exists, or draws
                              from a pool.
                            properties:
                              pool:
                                description: Pool is a PublicIPPool of the stack.
                                properties:
                                  id:
                                    description: ID selects by cloud ID.
                                    type: string
                                  name:
                                    description: Name selects by exact cloud name.
                                      A public address's name is the address.
                                    type: string
                                  ref:
                                    description: Ref names an object of the stack.
                                      A subnet is NETWORK/SUBNET.
                                    type: string
                                  tags:
                                    description: Tags selects the resource that has
                                      all of these tags (on AWS, key=value).
                                    items:
                                      type: string
                                    type: array
                                type: object
                              publicIP:
                                description: PublicIP is a PublicIP of the stack,
                                  or an address to borrow. A borrowed one is never
                                  released.
                                properties:
                                  id:
                                    description: ID selects by cloud ID.
                                    type: string
                                  name:
                                    description: Name selects by exact cloud name.
                                      A public address's name is the address.
                                    type: string
                                  ref:
                                    description: Ref names an object of the stack.
                                      A subnet is NETWORK/SUBNET.
                                    type: string
                                  tags:
                                    description: Tags selects the resource that has
                                      all of these tags (on AWS, key=value).
                                    items:
                                      type: string
                                    type: array
                                type: object
                            type: object
                          network:
                            description: Network is the external network to allocate
                              from (OpenStack).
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
                          retain:
                            description: |-
                              Retain keeps the resource, and what it needs, through destroy and prune.
                              It is stored in the cloud, so only an explicit false clears it.
                            type: boolean
                          subnet:
                            description: Subnet is the subnet of an external network
                              to allocate from (OpenStack).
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
                          tags:
                            description: Tags are added to the address (on AWS, key=value).
                              Other tags stay.
                            items:
                              type: string
                            type: array
                        type: object
                      renamedFrom:
                        description: RenamedFrom is the name that it had. Its marks
                          and default names are rewritten, and nothing is made or
                          deleted.
                        type: string
                      retain:
                        description: |-
                          Retain keeps the resource, and what it needs, through destroy and prune.
                          It is stored in the cloud, so only an explicit false clears it.
                        type: boolean
                      stack:
                        description: Stack names the Stack. It may be left out when
                          there is only one.
                        type: string
                      subnets:
                        description: 'Subnets hold its addresses: one on OpenStack,
                          one for each zone on AWS. The first sets its IP family.'
                        items:
                          description: |-
                            Reference points at an object of the stack, or selects a resource that
                            exists already. Exactly one field is set.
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
                        type: array
                      tags:
                        description: Tags are added to the resource (on AWS, key=value).
                          Other tags stay.
                        items:
                          type: string
                        type: array
                    required:
                    - subnets
                    type: object
                  publicIP:
                    description: PublicIP is kept on the primary port of one control-plane
                      machine.
                    properties:
                      address:
                        description: Address asks the cloud for this exact address,
                          where its policy allows that.
                        type: string
                      adopt:
                        description: Adopt takes over an existing resource instead
                          of creating one.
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
                                description: Tags selects the resource that has all
                                  of these tags (on AWS, key=value).
                                items:
                                  type: string
                                type: array
                            type: object
                          publicIP:
                            description: PublicIP is a PublicIP of the stack, or an
                              address to borrow. A borrowed one is never released.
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
                        type: object
                      network:
                        description: Network is the external network to allocate from
                          (OpenStack).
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
                      retain:
                        description: |-
                          Retain keeps the resource, and what it needs, through destroy and prune.
                          It is stored in the cloud, so only an explicit false clears it.
                        type: boolean
                      subnet:
                        description: Subnet is the subnet of an external network to
                          allocate from (OpenStack).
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
                      tags:
                        description: Tags are added to the address (on AWS, key=value).
                          Other tags stay.
                        items:
                          type: string
                        type: array
                    type: object
                  virtualPort:
                    description: VirtualPort reserves an address for the machines
                      themselves to answer on, as with kube-vip (OpenStack).
                    properties:
                      addresses:
                        description: Addresses default to one for each family that
                          the network has. [] asks for none.
                        items:
                          description: PortAddress asks for an address on a subnet,
                            for one exact address, or both.
                          properties:
                            address:
                              description: Address is a fixed address.
                              type: string
                            subnet:
                              description: Subnet implies its network.
                              properties:
                                id:
                                  description: ID selects by cloud ID.
                                  type: string
                                name:
                                  description: Name selects by exact cloud name. A
                                    public address's name is the address.
                                  type: string
                                ref:
                                  description: Ref names an object of the stack. A
                                    subnet is NETWORK/SUBNET.
                                  type: string
                                tags:
                                  description: Tags selects the resource that has
                                    all of these tags (on AWS, key=value).
                                  items:
                                    type: string
                                  type: array
                              type: object
                          type: object
                        type: array
                      adopt:
                        description: Adopt takes over an existing resource instead
                          of creating one.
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
                      allowedAddressPairs:
                        description: AllowedAddressPairs are further source addresses
                          that the port may use (OpenStack).
                        items:
                          description: AddressPair sets one of address and port.
                          properties:
                            address:
                              description: Address is an address or a CIDR.
                              type: string
                            mac:
                              description: MAC defaults to the port's own.
                              type: string
                            port:
                              description: Port stands for every address of that port,
                                usually a virtual one.
                              properties:
                                id:
                                  description: ID selects by cloud ID.
                                  type: string
                                name:
                                  description: Name selects by exact cloud name. A
                                    public address's name is the address.
                                  type: string
                                ref:
                                  description: Ref names an object of the stack. A
                                    subnet is NETWORK/SUBNET.
                                  type: string
                                tags:
                                  description: Tags selects the resource that has
                                    all of these tags (on AWS, key=value).
                                  items:
                                    type: string
                                  type: array
                              type: object
                          type: object
                        type: array
                      aws:
                        description: AWS holds EC2's options.
                        properties:
                          sourceDestCheck:
                            description: SourceDestCheck false lets the instance forward
                              traffic.
                            type: boolean
                        type: object
                      description:
                        description: Description is free text.
                        type: string
                      displayName:
                        description: DisplayName is the name in the cloud. The default
                          is STACK-NAME.
                        type: string
                      network:
                        description: Network may be left out when an address names
                          its subnet.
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
                      openstack:
                        description: OpenStack holds Neutron's options.
                        properties:
                          adminStateUp:
                            description: AdminStateUp false takes the port down.
                            type: boolean
                          bindingProfile:
                            description: BindingProfile is passed to the back end.
                              Keys that others set stay.
                            properties:
                              capabilities:
                                description: Capabilities holds switchdev for Open
                                  vSwitch hardware offload.
                                items:
                                  type: string
                                type: array
                              trusted:
                                description: Trusted makes an SR-IOV virtual function
                                  trusted.
                                type: boolean
                              values:
                                additionalProperties:
                                  type: string
                                description: Values are further keys.
                                type: object
                            type: object
                          dhcpOptions:
                            description: DHCPOptions are extra DHCP options.
                            items:
                              description: DHCPOption is one extra DHCP option.
                              properties:
                                family:
                                  description: Family defaults to IPv4.
                                  enum:
                                  - IPv4
                                  - IPv6
                                  type: string
                                name:
                                  description: Name is the option's name or number.
                                  type: string
                                value:
                                  description: Value is its value.
                                  type: string
                              required:
                              - name
                              - value
                              type: object
                            type: array
                          dnsName:
                            description: DNSName is the port's name in Neutron's DNS.
                            type: string
                          hostID:
                            description: HostID binds the port to a host. Nova overwrites
                              it on attach.
                            type: string
                          mac:
                            description: MAC is a fixed hardware address.
                            type: string
                          portSecurity:
                            description: PortSecurity false turns off security groups
                              and anti-spoofing.
                            type: boolean
                          propagateUplinkStatus:
                            description: PropagateUplinkStatus makes a virtual function
                              follow its physical link.
                            type: boolean
                          qosPolicy:
                            description: QoSPolicy selects a QoS policy.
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
                          vnicType:
                            description: 'VNICType is Neutron''s own word: normal,
                              direct, macvtap, baremetal and so on.'
                            type: string
                        type: object
                      publicIP:
                        description: PublicIP gives the port a public address.
                        properties:
                          address:
                            description: Address asks the cloud for this exact address,
                              where its policy allows that.
                            type: string
                          adopt:
                            description: Adopt takes over an existing resource instead
                              of creating one.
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
                            description: From takes an address that exists, or draws
                              from a pool.
                            properties:
                              pool:
                                description: Pool is a PublicIPPool of the stack.
                                properties:
                                  id:
                                    description: ID selects by cloud ID.
                                    type: string
                                  name:
                                    description: Name selects by exact cloud name.
                                      A public address's name is the address.
                                    type: string
                                  ref:
                                    description: Ref names an object of the stack.
                                      A subnet is NETWORK/SUBNET.
                                    type: string
                                  tags:
                                    description: Tags selects the resource that has
                                      all of these tags (on AWS, key=value).
                                    items:
                                      type: string
                                    type: array
                                type: object
                              publicIP:
                                description: PublicIP is a PublicIP of the stack,
                                  or an address to borrow. A borrowed one is never
                                  released.
                                properties:
                                  id:
                                    description: ID selects by cloud ID.
                                    type: string
                                  name:
                                    description: Name selects by exact cloud name.
                                      A public address's name is the address.
                                    type: string
                                  ref:
                                    description: Ref names an object of the stack.
                                      A subnet is NETWORK/SUBNET.
                                    type: string
                                  tags:
                                    description: Tags selects the resource that has
                                      all of these tags (on AWS, key=value).
                                    items:
                                      type: string
                                    type: array
                                type: object
                            type: object
                          network:
                            description: Network is the external network to allocate
                              from (OpenStack).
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
                          retain:
                            description: |-
                              Retain keeps the resource, and what it needs, through destroy and prune.
                              It is stored in the cloud, so only an explicit false clears it.
                            type: boolean
                          subnet:
                            description: Subnet is the subnet of an external network
                              to allocate from (OpenStack).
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
                          tags:
                            description: Tags are added to the address (on AWS, key=value).
                              Other tags stay.
                            items:
                              type: string
                            type: array
                        type: object
                      renamedFrom:
                        description: RenamedFrom is the name that it had. Its marks
                          and default names are rewritten, and nothing is made or
                          deleted.
                        type: string
                      retain:
                        description: |-
                          Retain keeps the resource, and what it needs, through destroy and prune.
                          It is stored in the cloud, so only an explicit false clears it.
                        type: boolean
                      securityGroups:
                        description: SecurityGroups default to the cloud's own choice.
                          [] asks for none.
                        items:
                          description: |-
                            Reference points at an object of the stack, or selects a resource that
                            exists already. Exactly one field is set.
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
                        type: array
                      stack:
                        description: Stack names the Stack. It may be left out when
                          there is only one.
                        type: string
                      tags:
                        description: Tags are added to the resource (on AWS, key=value).
                          Other tags stay.
                        items:
                          type: string
                        type: array
                      trunk:
                        description: Trunk makes the port a trunk's parent (OpenStack).
                        properties:
                          adopt:
                            description: Adopt takes over an existing resource instead
                              of creating one.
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
                          displayName:
                            description: DisplayName is the name in the cloud. The
                              default is STACK-NAME.
                            type: string
                          retain:
                            description: |-
                              Retain keeps the resource, and what it needs, through destroy and prune.
                              It is stored in the cloud, so only an explicit false clears it.
                            type: boolean
                          subports:
                            description: Subports are keyed by name. Subports that
                              others added stay.
                            items:
                              description: Subport is a port that a trunk carries
                                on one VLAN.
                              properties:
                                addresses:
                                  description: Addresses default to one for each family
                                    that the network has. [] asks for none.
                                  items:
                                    description: PortAddress asks for an address on
                                      a subnet, for one exact address, or both.
                                    properties:
                                      address:
                                        description: Address is a fixed address.
                                        type: string
                                      subnet:
                                        description: Subnet implies its network.
                                        properties:
                                          id:
                                            description: ID selects by cloud ID.
                                            type: string
                                          name:
                                            description: Name selects by exact cloud
                                              name. A public address's name is the
                                              address.
                                            type: string
                                          ref:
                                            description: Ref names an object of the
                                              stack. A subnet is NETWORK/SUBNET.
                                            type: string
                                          tags:
                                            description: Tags selects the resource
                                              that has all of these tags (on AWS,
                                              key=value).
                                            items:
                                              type: string
                                            type: array
                                        type: object
                                    type: object
                                  type: array
                                adopt:
                                  description: Adopt takes over an existing resource
                                    instead of creating one.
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
                                allowedAddressPairs:
                                  description: AllowedAddressPairs are further source
                                    addresses that the port may use (OpenStack).
                                  items:
                                    description: AddressPair sets one of address and
                                      port.
                                    properties:
                                      address:
                                        description: Address is an address or a CIDR.
                                        type: string
                                      mac:
                                        description: MAC defaults to the port's own.
                                        type: string
                                      port:
                                        description: Port stands for every address
                                          of that port, usually a virtual one.
                                        properties:
                                          id:
                                            description: ID selects by cloud ID.
                                            type: string
                                          name:
                                            description: Name selects by exact cloud
                                              name. A public address's name is the
                                              address.
                                            type: string
                                          ref:
                                            description: Ref names an object of the
                                              stack. A subnet is NETWORK/SUBNET.
                                            type: string
                                          tags:
                                            description: Tags selects the resource
                                              that has all of these tags (on AWS,
                                              key=value).
                                            items:
                                              type: string
                                            type: array
                                        type: object
                                    type: object
                                  type: array
                                aws:
                                  description: AWS holds EC2's options.
                                  properties:
                                    sourceDestCheck:
                                      description: SourceDestCheck false lets the
                                        instance forward traffic.
                                      type: boolean
                                  type: object
                                description:
                                  description: Description is free text.
                                  type: string
                                displayName:
                                  description: DisplayName is the name in the cloud.
                                    The default is STACK-NAME.
                                  type: string
                                name:
                                  description: Name identifies the subport within
                                    its trunk.
                                  type: string
                                network:
                                  description: Network may be left out when an address
                                    names its subnet.
                                  properties:
                                    id:
                                      description: ID selects by cloud ID.
                                      type: string
                                    name:
                                      description: Name selects by exact cloud name.
                                        A public address's name is the address.
                                      type: string
                                    ref:
                                      description: Ref names an object of the stack.
                                        A subnet is NETWORK/SUBNET.
                                      type: string
                                    tags:
                                      description: Tags selects the resource that
                                        has all of these tags (on AWS, key=value).
                                      items:
                                        type: string
                                      type: array
                                  type: object
                                openstack:
                                  description: OpenStack holds Neutron's options.
                                  properties:
                                    adminStateUp:
                                      description: AdminStateUp false takes the port
                                        down.
                                      type: boolean
                                    bindingProfile:
                                      description: BindingProfile is passed to the
                                        back end. Keys that others set stay.
                                      properties:
                                        capabilities:
                                          description: Capabilities holds switchdev
                                            for Open vSwitch hardware offload.
                                          items:
                                            type: string
                                          type: array
                                        trusted:
                                          description: Trusted makes an SR-IOV virtual
                                            function trusted.
                                          type: boolean
                                        values:
                                          additionalProperties:
                                            type: string
                                          description: Values are further keys.
                                          type: object
                                      type: object
                                    dhcpOptions:
                                      description: DHCPOptions are extra DHCP options.
                                      items:
                                        description: DHCPOption is one extra DHCP
                                          option.
                                        properties:
                                          family:
                                            description: Family defaults to IPv4.
                                            enum:
                                            - IPv4
                                            - IPv6
                                            type: string
                                          name:
                                            description: Name is the option's name
                                              or number.
                                            type: string
                                          value:
                                            description: Value is its value.
                                            type: string
                                        required:
                                        - name
                                        - value
                                        type: object
                                      type: array
                                    dnsName:
                                      description: DNSName is the port's name in Neutron's
                                        DNS.
                                      type: string
                                    hostID:
                                      description: HostID binds the port to a host.
                                        Nova overwrites it on attach.
                                      type: string
                                    mac:
                                      description: MAC is a fixed hardware address.
                                      type: string
                                    portSecurity:
                                      description: PortSecurity false turns off security
                                        groups and anti-spoofing.
                                      type: boolean
                                    propagateUplinkStatus:
                                      description: PropagateUplinkStatus makes a virtual
                                        function follow its physical link.
                                      type: boolean
                                    qosPolicy:
                                      description: QoSPolicy selects a QoS policy.
                                      properties:
                                        id:
                                          description: ID selects by cloud ID.
                                          type: string
                                        name:
                                          description: Name selects by exact cloud
                                            name. A public address's name is the address.
                                          type: string
                                        ref:
                                          description: Ref names an object of the
                                            stack. A subnet is NETWORK/SUBNET.
                                          type: string
                                        tags:
                                          description: Tags selects the resource that
                                            has all of these tags (on AWS, key=value).
                                          items:
                                            type: string
                                          type: array
                                      type: object
                                    vnicType:
                                      description: 'VNICType is Neutron''s own word:
                                        normal, direct, macvtap, baremetal and so
                                        on.'
                                      type: string
                                  type: object
                                renamedFrom:
                                  description: RenamedFrom is the name that it had.
                                    Its marks and default names are rewritten, and
                                    nothing is made or deleted.
                                  type: string
                                retain:
                                  description: |-
                                    Retain keeps the resource, and what it needs, through destroy and prune.
                                    It is stored in the cloud, so only an explicit false clears it.
                                  type: boolean
                                securityGroups:
                                  description: SecurityGroups default to the cloud's
                                    own choice. [] asks for none.
                                  items:
                                    description: |-
                                      Reference points at an object of the stack, or selects a resource that
                                      exists already. Exactly one field is set.
                                    properties:
                                      id:
                                        description: ID selects by cloud ID.
                                        type: string
                                      name:
                                        description: Name selects by exact cloud name.
                                          A public address's name is the address.
                                        type: string
                                      ref:
                                        description: Ref names an object of the stack.
                                          A subnet is NETWORK/SUBNET.
                                        type: string
                                      tags:
                                        description: Tags selects the resource that
                                          has all of these tags (on AWS, key=value).
                                        items:
                                          type: string
                                        type: array
                                    type: object
                                  type: array
                                tags:
                                  description: Tags are added to the resource (on
                                    AWS, key=value). Other tags stay.
                                  items:
                                    type: string
                                  type: array
                                vlan:
                                  description: VLAN is from 1 to 4094.
                                  format: int32
                                  maximum: 4094
                                  minimum: 1
                                  type: integer
                              required:
                              - name
                              - vlan
                              type: object
                            type: array
                            x-kubernetes-list-map-keys:
                            - name
                            x-kubernetes-list-type: map
                          tags:
                            description: Tags are added to the resource (on AWS, key=value).
                              Other tags stay.
                            items:
                              type: string
                            type: array
                        type: object
                      virtual:
                        description: 'Virtual only reserves the address: the port
                          is never attached or lent.'
                        type: boolean
                    type: object
                type: object
                x-kubernetes-validations:
                - message: set exactly one of loadBalancer, publicIP and virtualPort
                  rule: '[has(self.loadBalancer), has(self.publicIP), has(self.virtualPort)].exists_one(set,
                    set)'
              aws:
                description: AWS places the stack in an AWS account and region.
                properties:
                  accountID:
                    description: AccountID refuses credentials for any other account.
                    type: string
                  externalID:
                    description: ExternalID is what the role's trust policy asks for.
                    type: string
                  region:
                    description: Region is the AWS region.
                    type: string
                    x-kubernetes-validations:
                    - message: region cannot change
                      rule: self == oldSelf
                  roleARN:
                    description: RoleARN is an IAM role to assume with the credentials.
                    type: string
                required:
                - region
                type: object
              bastion:
                description: Bastion is a Server named bastion. Its ports default
                  as a machine's do.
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
                  aws:
                    description: AWS holds EC2's options.
                    properties:
                      instanceProfile:
                        description: InstanceProfile is the name or ARN of an IAM
                          instance profile.
                        type: string
                      metadataHopLimit:
                        description: MetadataHopLimit is how many hops a metadata
                          reply may travel.
                        format: int32
                        maximum: 2147483647
                        minimum: 0
                        type: integer
                      requireIMDSv2:
                        description: RequireIMDSv2 is true by default.
                        type: boolean
                      rootVolume:
                        description: RootVolume holds EBS's options for the root volume.
                        properties:
                          encrypted:
                            description: Encrypted is true by default. With false,
                              the image and the account's default decide.
                            type: boolean
                          iops:
                            description: IOPS is required for the types io1 and io2,
                              and optional for gp3.
                            format: int32
                            maximum: 2147483647
                            minimum: 0
                            type: integer
                          kmsKey:
                            description: KMSKey is the ID, alias or ARN of the key.
                              The default is the account's key for EBS.
                            type: string
                          throughput:
                            description: Throughput is in MiB/s, for the type gp3.
                            format: int32
                            maximum: 2147483647
                            minimum: 0
                            type: integer
                        type: object
                      spot:
                        description: Spot asks for a Spot Instance. When EC2 takes
                          it back, the next apply launches another on the same ports.
                        properties:
                          maxPrice:
                            description: MaxPrice is the most to pay for an hour,
                              in USD, as in "0.05". The default is the On-Demand price.
                            type: string
                        type: object
                    type: object
                  dataVolumes:
                    description: DataVolumes are made for this server, and keyed by
                      name. In a set each server has its own.
                    items:
                      description: 'DataVolume is a volume of one server, which every
                        successor of that server gets. It is retained unless it says
                        retain: false.'
                      properties:
                        adopt:
                          description: Adopt takes over an existing resource instead
                            of creating one.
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
                          description: AWS holds EBS's options.
                          properties:
                            iops:
                              description: IOPS is required for the types io1 and
                                io2, and optional for gp3.
                              format: int32
                              maximum: 2147483647
                              minimum: 0
                              type: integer
                            kmsKey:
                              description: KMSKey is the ID, alias or ARN of the key.
                                The default is the account's key for EBS.
                              type: string
                            throughput:
                              description: Throughput is in MiB/s, for the type gp3.
                              format: int32
                              maximum: 2147483647
                              minimum: 0
                              type: integer
                          type: object
                        description:
                          description: Description is free text.
                          type: string
                        device:
                          description: Device is its device name. AWS requires one.
                          type: string
                        displayName:
                          description: DisplayName is the name in the cloud. The default
                            is STACK-NAME.
                          type: string
                        encrypted:
                          description: Encrypted is true by default (AWS). Cinder
                            encrypts by the volume's type.
                          type: boolean
                        image:
                          description: Image fills a new volume.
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
                        name:
                          description: Name identifies the volume within its server.
                          type: string
                        renamedFrom:
                          description: RenamedFrom is the name that it had. Its marks
                            and default names are rewritten, and nothing is made or
                            deleted.
                          type: string
                        retain:
                          description: |-
                            Retain keeps the resource, and what it needs, through destroy and prune.
                            It is stored in the cloud, so only an explicit false clears it.
                          type: boolean
                        sizeGiB:
                          description: SizeGiB is its size. It can only grow, and
                            the guest has to grow its file system.
                          format: int32
                          maximum: 2147483647
                          minimum: 0
                          type: integer
                        snapshot:
                          description: Snapshot fills a new volume.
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
                        tags:
                          description: Tags are added to the resource (on AWS, key=value).
                            Other tags stay.
                          items:
                            type: string
                          type: array
                        type:
                          description: Type is the cloud's volume type. On AWS the
                            default is gp3.
                          type: string
                        zone:
                          description: Zone is Cinder's or EC2's availability zone.
                            On AWS the default is that of its server.
                          type: string
                      required:
                      - name
                      - sizeGiB
                      type: object
                    maxItems: 256
                    type: array
                    x-kubernetes-list-map-keys:
                    - name
                    x-kubernetes-list-type: map
                  description:
                    description: Description is free text.
                    type: string
                  displayName:
                    description: DisplayName is the name in the cloud. The default
                      is STACK-NAME.
                    type: string
                  flavor:
                    description: Flavor is required. On AWS its name is the instance
                      type. A resize keeps the disk.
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
                  generation:
                    description: Generation is kept on the server. Raising it replaces
                      the server exactly once.
                    format: int64
                    maximum: 9007199254740991
                    minimum: 0
                    type: integer
                  image:
                    description: Image is required. A newer match for an unchanged
                      selector replaces nothing.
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
                  metadata:
                    additionalProperties:
                      type: string
                    description: Metadata is Nova metadata, or tags on AWS. Keys that
                      others set stay.
                    type: object
                  openstack:
                    description: OpenStack holds Nova's options.
                    properties:
                      configDrive:
                        description: ConfigDrive offers metadata on a drive.
                        type: boolean
                    type: object
                  ports:
                    description: Ports are keyed by name, and attached in this order.
                      At least one is required.
                    items:
                      description: ServerPort is one NIC.
                      properties:
                        addresses:
                          description: Addresses default to one for each family that
                            the network has. [] asks for none.
                          items:
                            description: PortAddress asks for an address on a subnet,
                              for one exact address, or both.
                            properties:
                              address:
                                description: Address is a fixed address.
                                type: string
                              subnet:
                                description: Subnet implies its network.
                                properties:
                                  id:
                                    description: ID selects by cloud ID.
                                    type: string
                                  name:
                                    description: Name selects by exact cloud name.
                                      A public address's name is the address.
                                    type: string
                                  ref:
                                    description: Ref names an object of the stack.
                                      A subnet is NETWORK/SUBNET.
                                    type: string
                                  tags:
                                    description: Tags selects the resource that has
                                      all of these tags (on AWS, key=value).
                                    items:
                                      type: string
                                    type: array
                                type: object
                            type: object
                          type: array
                        adopt:
                          description: Adopt takes over an existing resource instead
                            of creating one.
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
                        allowedAddressPairs:
                          description: AllowedAddressPairs are further source addresses
                            that the port may use (OpenStack).
                          items:
                            description: AddressPair sets one of address and port.
                            properties:
                              address:
                                description: Address is an address or a CIDR.
                                type: string
                              mac:
                                description: MAC defaults to the port's own.
                                type: string
                              port:
                                description: Port stands for every address of that
                                  port, usually a virtual one.
                                properties:
                                  id:
                                    description: ID selects by cloud ID.
                                    type: string
                                  name:
                                    description: Name selects by exact cloud name.
                                      A public address's name is the address.
                                    type: string
                                  ref:
                                    description: Ref names an object of the stack.
                                      A subnet is NETWORK/SUBNET.
                                    type: string
                                  tags:
                                    description: Tags selects the resource that has
                                      all of these tags (on AWS, key=value).
                                    items:
                                      type: string
                                    type: array
                                type: object
                            type: object
                          type: array
                        aws:
                          description: AWS holds EC2's options.
                          properties:
                            sourceDestCheck:
                              description: SourceDestCheck false lets the instance
                                forward traffic.
                              type: boolean
                          type: object
                        description:
                          description: Description is free text.
                          type: string
                        displayName:
                          description: DisplayName is the name in the cloud. The default
                            is STACK-NAME.
                          type: string
                        from:
                          description: From takes a port that exists instead of making
                            one.
                          properties:
                            pool:
                              description: Pool is a PortPool of the stack.
                              properties:
                                id:
                                  description: ID selects by cloud ID.
                                  type: string
                                name:
                                  description: Name selects by exact cloud name. A
                                    public address's name is the address.
                                  type: string
                                ref:
                                  description: Ref names an object of the stack. A
                                    subnet is NETWORK/SUBNET.
                                  type: string
                                tags:
                                  description: Tags selects the resource that has
                                    all of these tags (on AWS, key=value).
                                  items:
                                    type: string
                                  type: array
                              type: object
                            port:
                              description: Port is a Port of the stack, or a port
                                to borrow. A borrowed one goes back as found.
                              properties:
                                id:
                                  description: ID selects by cloud ID.
                                  type: string
                                name:
                                  description: Name selects by exact cloud name. A
                                    public address's name is the address.
                                  type: string
                                ref:
                                  description: Ref names an object of the stack. A
                                    subnet is NETWORK/SUBNET.
                                  type: string
                                tags:
                                  description: Tags selects the resource that has
                                    all of these tags (on AWS, key=value).
                                  items:
                                    type: string
                                  type: array
                              type: object
                          type: object
                        name:
                          description: Name identifies the port within its server.
                          type: string
                        network:
                          description: Network may be left out when an address names
                            its subnet.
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
                        openstack:
                          description: OpenStack holds Neutron's options.
                          properties:
                            adminStateUp:
                              description: AdminStateUp false takes the port down.
                              type: boolean
                            bindingProfile:
                              description: BindingProfile is passed to the back end.
                                Keys that others set stay.
                              properties:
                                capabilities:
                                  description: Capabilities holds switchdev for Open
                                    vSwitch hardware offload.
                                  items:
                                    type: string
                                  type: array
                                trusted:
                                  description: Trusted makes an SR-IOV virtual function
                                    trusted.
                                  type: boolean
                                values:
                                  additionalProperties:
                                    type: string
                                  description: Values are further keys.
                                  type: object
                              type: object
                            dhcpOptions:
                              description: DHCPOptions are extra DHCP options.
                              items:
                                description: DHCPOption is one extra DHCP option.
                                properties:
                                  family:
                                    description: Family defaults to IPv4.
                                    enum:
                                    - IPv4
                                    - IPv6
                                    type: string
                                  name:
                                    description: Name is the option's name or number.
                                    type: string
                                  value:
                                    description: Value is its value.
                                    type: string
                                required:
                                - name
                                - value
                                type: object
                              type: array
                            dnsName:
                              description: DNSName is the port's name in Neutron's
                                DNS.
                              type: string
                            hostID:
                              description: HostID binds the port to a host. Nova overwrites
                                it on attach.
                              type: string
                            mac:
                              description: MAC is a fixed hardware address.
                              type: string
                            portSecurity:
                              description: PortSecurity false turns off security groups
                                and anti-spoofing.
                              type: boolean
                            propagateUplinkStatus:
                              description: PropagateUplinkStatus makes a virtual function
                                follow its physical link.
                              type: boolean
                            qosPolicy:
                              description: QoSPolicy selects a QoS policy.
                              properties:
                                id:
                                  description: ID selects by cloud ID.
                                  type: string
                                name:
                                  description: Name selects by exact cloud name. A
                                    public address's name is the address.
                                  type: string
                                ref:
                                  description: Ref names an object of the stack. A
                                    subnet is NETWORK/SUBNET.
                                  type: string
                                tags:
                                  description: Tags selects the resource that has
                                    all of these tags (on AWS, key=value).
                                  items:
                                    type: string
                                  type: array
                              type: object
                            vnicType:
                              description: 'VNICType is Neutron''s own word: normal,
                                direct, macvtap, baremetal and so on.'
                              type: string
                          type: object
                        primary:
                          description: Primary gives the server its primary address
                            from this port.
                          type: boolean
                        publicIP:
                          description: PublicIP gives the port a public address.
                          properties:
                            address:
                              description: Address asks the cloud for this exact address,
                                where its policy allows that.
                              type: string
                            adopt:
                              description: Adopt takes over an existing resource instead
                                of creating one.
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
                              description: From takes an address that exists, or draws
                                from a pool.
                              properties:
                                pool:
                                  description: Pool is a PublicIPPool of the stack.
                                  properties:
                                    id:
                                      description: ID selects by cloud ID.
                                      type: string
                                    name:
                                      description: Name selects by exact cloud name.
                                        A public address's name is the address.
                                      type: string
                                    ref:
                                      description: Ref names an object of the stack.
                                        A subnet is NETWORK/SUBNET.
                                      type: string
                                    tags:
                                      description: Tags selects the resource that
                                        has all of these tags (on AWS, key=value).
                                      items:
                                        type: string
                                      type: array
                                  type: object
                                publicIP:
                                  description: PublicIP is a PublicIP of the stack,
                                    or an address to borrow. A borrowed one is never
                                    released.
                                  properties:
                                    id:
                                      description: ID selects by cloud ID.
                                      type: string
                                    name:
                                      description: Name selects by exact cloud name.
                                        A public address's name is the address.
                                      type: string
                                    ref:
                                      description: Ref names an object of the stack.
                                        A subnet is NETWORK/SUBNET.
                                      type: string
                                    tags:
                                      description: Tags selects the resource that
                                        has all of these tags (on AWS, key=value).
                                      items:
                                        type: string
                                      type: array
                                  type: object
                              type: object
                            network:
                              description: Network is the external network to allocate
                                from (OpenStack).
                              properties:
                                id:
                                  description: ID selects by cloud ID.
                                  type: string
                                name:
                                  description: Name selects by exact cloud name. A
                                    public address's name is the address.
                                  type: string
                                ref:
                                  description: Ref names an object of the stack. A
                                    subnet is NETWORK/SUBNET.
                                  type: string
                                tags:
                                  description: Tags selects the resource that has
                                    all of these tags (on AWS, key=value).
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
                              description: Subnet is the subnet of an external network
                                to allocate from (OpenStack).
                              properties:
                                id:
                                  description: ID selects by cloud ID.
                                  type: string
                                name:
                                  description: Name selects by exact cloud name. A
                                    public address's name is the address.
                                  type: string
                                ref:
                                  description: Ref names an object of the stack. A
                                    subnet is NETWORK/SUBNET.
                                  type: string
                                tags:
                                  description: Tags selects the resource that has
                                    all of these tags (on AWS, key=value).
                                  items:
                                    type: string
                                  type: array
                              type: object
                            tags:
                              description: Tags are added to the address (on AWS,
                                key=value). Other tags stay.
                              items:
                                type: string
                              type: array
                          type: object
                        renamedFrom:
                          description: RenamedFrom is the name that it had. Its marks
                            and default names are rewritten, and nothing is made or
                            deleted.
                          type: string
                        retain:
                          description: |-
                            Retain keeps the resource, and what it needs, through destroy and prune.
                            It is stored in the cloud, so only an explicit false clears it.
                          type: boolean
                        securityGroups:
                          description: SecurityGroups default to the cloud's own choice.
                            [] asks for none.
                          items:
                            description: |-
                              Reference points at an object of the stack, or selects a resource that
                              exists already. Exactly one field is set.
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
                          type: array
                        tags:
                          description: Tags are added to the resource (on AWS, key=value).
                            Other tags stay.
                          items:
                            type: string
                          type: array
                        trunk:
                          description: Trunk makes the port a trunk's parent (OpenStack).
                          properties:
                            adopt:
                              description: Adopt takes over an existing resource instead
                                of creating one.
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
                            displayName:
                              description: DisplayName is the name in the cloud. The
                                default is STACK-NAME.
                              type: string
                            retain:
                              description: |-
                                Retain keeps the resource, and what it needs, through destroy and prune.
                                It is stored in the cloud, so only an explicit false clears it.
                              type: boolean
                            subports:
                              description: Subports are keyed by name. Subports that
                                others added stay.
                              items:
                                description: Subport is a port that a trunk carries
                                  on one VLAN.
                                properties:
                                  addresses:
                                    description: Addresses default to one for each
                                      family that the network has. [] asks for none.
                                    items:
                                      description: PortAddress asks for an address
                                        on a subnet, for one exact address, or both.
                                      properties:
                                        address:
                                          description: Address is a fixed address.
                                          type: string
                                        subnet:
                                          description: Subnet implies its network.
                                          properties:
                                            id:
                                              description: ID selects by cloud ID.
                                              type: string
                                            name:
                                              description: Name selects by exact cloud
                                                name. A public address's name is the
                                                address.
                                              type: string
                                            ref:
                                              description: Ref names an object of
                                                the stack. A subnet is NETWORK/SUBNET.
                                              type: string
                                            tags:
                                              description: Tags selects the resource
                                                that has all of these tags (on AWS,
                                                key=value).
                                              items:
                                                type: string
                                              type: array
                                          type: object
                                      type: object
                                    type: array
                                  adopt:
                                    description: Adopt takes over an existing resource
                                      instead of creating one.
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
                                  allowedAddressPairs:
                                    description: AllowedAddressPairs are further source
                                      addresses that the port may use (OpenStack).
                                    items:
                                      description: AddressPair sets one of address
                                        and port.
                                      properties:
                                        address:
                                          description: Address is an address or a
                                            CIDR.
                                          type: string
                                        mac:
                                          description: MAC defaults to the port's
                                            own.
                                          type: string
                                        port:
                                          description: Port stands for every address
                                            of that port, usually a virtual one.
                                          properties:
                                            id:
                                              description: ID selects by cloud ID.
                                              type: string
                                            name:
                                              description: Name selects by exact cloud
                                                name. A public address's name is the
                                                address.
                                              type: string
                                            ref:
                                              description: Ref names an object of
                                                the stack. A subnet is NETWORK/SUBNET.
                                              type: string
                                            tags:
                                              description: Tags selects the resource
                                                that has all of these tags (on AWS,
                                                key=value).
                                              items:
                                                type: string
                                              type: array
                                          type: object
                                      type: object
                                    type: array
                                  aws:
                                    description: AWS holds EC2's options.
                                    properties:
                                      sourceDestCheck:
                                        description: SourceDestCheck false lets the
                                          instance forward traffic.
                                        type: boolean
                                    type: object
                                  description:
                                    description: Description is free text.
                                    type: string
                                  displayName:
                                    description: DisplayName is the name in the cloud.
                                      The default is STACK-NAME.
                                    type: string
                                  name:
                                    description: Name identifies the subport within
                                      its trunk.
                                    type: string
                                  network:
                                    description: Network may be left out when an address
                                      names its subnet.
                                    properties:
                                      id:
                                        description: ID selects by cloud ID.
                                        type: string
                                      name:
                                        description: Name selects by exact cloud name.
                                          A public address's name is the address.
                                        type: string
                                      ref:
                                        description: Ref names an object of the stack.
                                          A subnet is NETWORK/SUBNET.
                                        type: string
                                      tags:
                                        description: Tags selects the resource that
                                          has all of these tags (on AWS, key=value).
                                        items:
                                          type: string
                                        type: array
                                    type: object
                                  openstack:
                                    description: OpenStack holds Neutron's options.
                                    properties:
                                      adminStateUp:
                                        description: AdminStateUp false takes the
                                          port down.
                                        type: boolean
                                      bindingProfile:
                                        description: BindingProfile is passed to the
                                          back end. Keys that others set stay.
                                        properties:
                                          capabilities:
                                            description: Capabilities holds switchdev
                                              for Open vSwitch hardware offload.
                                            items:
                                              type: string
                                            type: array
                                          trusted:
                                            description: Trusted makes an SR-IOV virtual
                                              function trusted.
                                            type: boolean
                                          values:
                                            additionalProperties:
                                              type: string
                                            description: Values are further keys.
                                            type: object
                                        type: object
                                      dhcpOptions:
                                        description: DHCPOptions are extra DHCP options.
                                        items:
                                          description: DHCPOption is one extra DHCP
                                            option.
                                          properties:
                                            family:
                                              description: Family defaults to IPv4.
                                              enum:
                                              - IPv4
                                              - IPv6
                                              type: string
                                            name:
                                              description: Name is the option's name
                                                or number.
                                              type: string
                                            value:
                                              description: Value is its value.
                                              type: string
                                          required:
                                          - name
                                          - value
                                          type: object
                                        type: array
                                      dnsName:
                                        description: DNSName is the port's name in
                                          Neutron's DNS.
                                        type: string
                                      hostID:
                                        description: HostID binds the port to a host.
                                          Nova overwrites it on attach.
                                        type: string
                                      mac:
                                        description: MAC is a fixed hardware address.
                                        type: string
                                      portSecurity:
                                        description: PortSecurity false turns off
                                          security groups and anti-spoofing.
                                        type: boolean
                                      propagateUplinkStatus:
                                        description: PropagateUplinkStatus makes a
                                          virtual function follow its physical link.
                                        type: boolean
                                      qosPolicy:
                                        description: QoSPolicy selects a QoS policy.
                                        properties:
                                          id:
                                            description: ID selects by cloud ID.
                                            type: string
                                          name:
                                            description: Name selects by exact cloud
                                              name. A public address's name is the
                                              address.
                                            type: string
                                          ref:
                                            description: Ref names an object of the
                                              stack. A subnet is NETWORK/SUBNET.
                                            type: string
                                          tags:
                                            description: Tags selects the resource
                                              that has all of these tags (on AWS,
                                              key=value).
                                            items:
                                              type: string
                                            type: array
                                        type: object
                                      vnicType:
                                        description: 'VNICType is Neutron''s own word:
                                          normal, direct, macvtap, baremetal and so
                                          on.'
                                        type: string
                                    type: object
                                  renamedFrom:
                                    description: RenamedFrom is the name that it had.
                                      Its marks and default names are rewritten, and
                                      nothing is made or deleted.
                                    type: string
                                  retain:
                                    description: |-
                                      Retain keeps the resource, and what it needs, through destroy and prune.
                                      It is stored in the cloud, so only an explicit false clears it.
                                    type: boolean
                                  securityGroups:
                                    description: SecurityGroups default to the cloud's
                                      own choice. [] asks for none.
                                    items:
                                      description: |-
                                        Reference points at an object of the stack, or selects a resource that
                                        exists already. Exactly one field is set.
                                      properties:
                                        id:
                                          description: ID selects by cloud ID.
                                          type: string
                                        name:
                                          description: Name selects by exact cloud
                                            name. A public address's name is the address.
                                          type: string
                                        ref:
                                          description: Ref names an object of the
                                            stack. A subnet is NETWORK/SUBNET.
                                          type: string
                                        tags:
                                          description: Tags selects the resource that
                                            has all of these tags (on AWS, key=value).
                                          items:
                                            type: string
                                          type: array
                                      type: object
                                    type: array
                                  tags:
                                    description: Tags are added to the resource (on
                                      AWS, key=value). Other tags stay.
                                    items:
                                      type: string
                                    type: array
                                  vlan:
                                    description: VLAN is from 1 to 4094.
                                    format: int32
                                    maximum: 4094
                                    minimum: 1
                                    type: integer
                                required:
                                - name
                                - vlan
                                type: object
                              type: array
                              x-kubernetes-list-map-keys:
                              - name
                              x-kubernetes-list-type: map
                            tags:
                              description: Tags are added to the resource (on AWS,
                                key=value). Other tags stay.
                              items:
                                type: string
                              type: array
                          type: object
                      required:
                      - name
                      type: object
                    maxItems: 256
                    type: array
                    x-kubernetes-list-map-keys:
                    - name
                    x-kubernetes-list-type: map
                  powerState:
                    description: PowerState starts or stops the server. Without it,
                      one that somebody has stopped stays so.
                    enum:
                    - Running
                    - Stopped
                    type: string
                  primarySubnet:
                    description: PrimarySubnet picks the primary address when no port
                      is marked primary.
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
                  renamedFrom:
                    description: RenamedFrom is the name that it had. Its marks and
                      default names are rewritten, and nothing is made or deleted.
                    type: string
                  replacePolicy:
                    description: |-
                      ReplacePolicy is Allow to let the controller replace or resize a server that has run. The command
                      line asks for --allow-replace instead. Never, once written, holds against every flag.
                    enum:
                    - Never
                    - Allow
                    type: string
                  retain:
                    description: |-
                      Retain keeps the resource, and what it needs, through destroy and prune.
                      It is stored in the cloud, so only an explicit false clears it.
                    type: boolean
                  rootVolume:
                    description: RootVolume boots the server from a new volume.
                    properties:
                      retain:
                        description: Retain keeps the volume when the server goes.
                        type: boolean
                      sizeGiB:
                        description: SizeGiB is its size. It can only grow.
                        format: int32
                        maximum: 2147483647
                        minimum: 0
                        type: integer
                      type:
                        description: Type is the cloud's volume type.
                        type: string
                    required:
                    - sizeGiB
                    type: object
                  serverGroup:
                    description: ServerGroup places the server.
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
                  sshKey:
                    description: SSHKey is a KeyPair of the stack, or a key pair that
                      the cloud has.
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
                  stack:
                    description: Stack names the Stack. It may be left out when there
                      is only one.
                    type: string
                  tags:
                    description: Tags are added to the resource (on AWS, key=value).
                      Other tags stay.
                    items:
                      type: string
                    type: array
                  userData:
                    description: UserData is given to the server at first boot.
                    properties:
                      file:
                        description: File reads it from a file, relative to the manifest
                          (CLI only).
                        type: string
                      secretRef:
                        description: SecretRef reads it from a Secret.
                        properties:
                          key:
                            description: Key names the value.
                            type: string
                          name:
                            description: Name names the Secret.
                            type: string
                        required:
                        - key
                        - name
                        type: object
                      value:
                        description: Value is the text itself.
                        type: string
                      vars:
                        additionalProperties:
                          description: Variable sets one of its fields.
                          properties:
                            addressOf:
                              description: AddressOf is an address that the stack
                                will have.
                              properties:
                                address:
                                  description: Address is a literal IP address.
                                  type: string
                                family:
                                  description: Family picks the address of that family.
                                  enum:
                                  - IPv4
                                  - IPv6
                                  type: string
                                loadBalancer:
                                  description: LoadBalancer stands for that balancer's
                                    private address.
                                  properties:
                                    id:
                                      description: ID selects by cloud ID.
                                      type: string
                                    name:
                                      description: Name selects by exact cloud name.
                                        A public address's name is the address.
                                      type: string
                                    ref:
                                      description: Ref names an object of the stack.
                                        A subnet is NETWORK/SUBNET.
                                      type: string
                                    tags:
                                      description: Tags selects the resource that
                                        has all of these tags (on AWS, key=value).
                                      items:
                                        type: string
                                      type: array
                                  type: object
                                port:
                                  description: 'Port stands for that port''s address.
                                    Beside server, it is {name: PORT}.'
                                  properties:
                                    id:
                                      description: ID selects by cloud ID.
                                      type: string
                                    name:
                                      description: Name selects by exact cloud name.
                                        A public address's name is the address.
                                      type: string
                                    ref:
                                      description: Ref names an object of the stack.
                                        A subnet is NETWORK/SUBNET.
                                      type: string
                                    tags:
                                      description: Tags selects the resource that
                                        has all of these tags (on AWS, key=value).
                                      items:
                                        type: string
                                      type: array
                                  type: object
                                publicIP:
                                  description: PublicIP stands for that public address.
                                  properties:
                                    id:
                                      description: ID selects by cloud ID.
                                      type: string
                                    name:
                                      description: Name selects by exact cloud name.
                                        A public address's name is the address.
                                      type: string
                                    ref:
                                      description: Ref names an object of the stack.
                                        A subnet is NETWORK/SUBNET.
                                      type: string
                                    tags:
                                      description: Tags selects the resource that
                                        has all of these tags (on AWS, key=value).
                                      items:
                                        type: string
                                      type: array
                                  type: object
                                server:
                                  description: Server stands for that server's primary
                                    address.
                                  properties:
                                    id:
                                      description: ID selects by cloud ID.
                                      type: string
                                    name:
                                      description: Name selects by exact cloud name.
                                        A public address's name is the address.
                                      type: string
                                    ref:
                                      description: Ref names an object of the stack.
                                        A subnet is NETWORK/SUBNET.
                                      type: string
                                    tags:
                                      description: Tags selects the resource that
                                        has all of these tags (on AWS, key=value).
                                      items:
                                        type: string
                                      type: array
                                  type: object
                                subnet:
                                  description: Subnet picks the address on that subnet.
                                  properties:
                                    id:
                                      description: ID selects by cloud ID.
                                      type: string
                                    name:
                                      description: Name selects by exact cloud name.
                                        A public address's name is the address.
                                      type: string
                                    ref:
                                      description: Ref names an object of the stack.
                                        A subnet is NETWORK/SUBNET.
                                      type: string
                                    tags:
                                      description: Tags selects the resource that
                                        has all of these tags (on AWS, key=value).
                                      items:
                                        type: string
                                      type: array
                                  type: object
                              type: object
                            value:
                              description: Value is literal text.
                              type: string
                          type: object
                        description: Vars fill in ${berth.NAME}.
                        type: object
                    type: object
                  volumes:
                    description: Volumes are attached. Each is a Volume of the stack,
                      or one that exists and is never deleted.
                    items:
                      description: VolumeAttachment attaches a volume.
                      properties:
                        device:
                          description: Device is its device name. AWS requires one.
                          type: string
                        volume:
                          description: Volume refers to it, or selects it.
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
                      required:
                      - volume
                      type: object
                    type: array
                  zone:
                    description: Zone is the availability zone.
                    type: string
                type: object
              controlPlaneEndpoint:
                description: ControlPlaneEndpoint is filled in from apiServer, as
                  far as it is left out.
                minProperties: 1
                properties:
                  host:
                    description: host is the hostname on which the API server is serving.
                    maxLength: 512
                    minLength: 1
                    type: string
                  port:
                    description: port is the port on which the API server is serving.
                    format: int32
                    maximum: 65535
                    minimum: 1
                    type: integer
                type: object
              credentialsRef:
                description: |-
                  CredentialsRef names the Secret that the controller logs in with. The default
                  is the Secret of the Stack's own name. The command line does not read it.
                properties:
                  name:
                    description: Name names the Secret.
                    maxLength: 253
                    minLength: 1
                    type: string
                required:
                - name
                type: object
              defaults:
                description: Defaults apply to every object of the stack.
                properties:
                  publicIPPool:
                    description: PublicIPPool is what a public address draws from
                      unless it names a source.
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
              deletionProtection:
                description: DeletionProtection refuses destroy and prune until an
                  apply of its own clears it.
                type: boolean
              failureDomains:
                description: FailureDomains are the availability zones that machines
                  are spread over.
                items:
                  description: FailureDomain is an availability zone.
                  properties:
                    attributes:
                      additionalProperties:
                        type: string
                      description: attributes is a free form map of attributes an
                        infrastructure provider might use or require.
                      type: object
                    controlPlane:
                      description: controlPlane determines if this failure domain
                        is suitable for use by control plane machines.
                      type: boolean
                    name:
                      description: name is the name of the failure domain.
                      maxLength: 256
                      minLength: 1
                      type: string
                    subnet:
                      description: Subnet stands in for the cluster's subnet in this
                        zone.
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
                  required:
                  - name
                  type: object
                maxItems: 100
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              networks:
                description: Networks are made for the cluster.
                items:
                  description: Network is a Network of the cluster's stack.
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
                    aws:
                      description: AWS holds the VPC's options.
                      properties:
                        cidrs:
                          description: CIDRs are the VPC's IPv4 ranges. The first
                            cannot change.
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
                      description: DisplayName is the name in the cloud. The default
                        is STACK-NAME.
                      type: string
                    name:
                      description: Name is what a ref calls it.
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
                      description: RenamedFrom is the name that it had. Its marks
                        and default names are rewritten, and nothing is made or deleted.
                      type: string
                    retain:
                      description: |-
                        Retain keeps the resource, and what it needs, through destroy and prune.
                        It is stored in the cloud, so only an explicit false clears it.
                      type: boolean
                    stack:
                      description: Stack names the Stack. It may be left out when
                        there is only one.
                      type: string
                    subnets:
                      description: Subnets are keyed by name.
                      items:
                        description: Subnet is one address range of a network.
                        properties:
                          adopt:
                            description: Adopt takes over an existing resource instead
                              of creating one.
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
                            description: AllocationPools limit the addresses that
                              the cloud hands out (OpenStack).
                            items:
                              description: AddressRange runs from start to end, both
                                included.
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
                                description: MapPublicIPOnLaunch gives other tools'
                                  instances an Amazon address. Berth's never get one.
                                type: boolean
                            type: object
                          cidr:
                            description: CIDR is the IPv4 or IPv6 range. Left out,
                              the subnet pool chooses it.
                            type: string
                          description:
                            description: Description is free text.
                            type: string
                          displayName:
                            description: DisplayName is the name in the cloud. The
                              default is STACK-NAME.
                            type: string
                          dnsServers:
                            description: DNSServers are given out by DHCP, in order
                              (OpenStack).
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
                            description: Gateway is the router's address, or None.
                              The default is the first address (OpenStack).
                            type: string
                          hostRoutes:
                            description: HostRoutes are given out by DHCP (OpenStack).
                            items:
                              description: HostRoute is a route for the servers of
                                a subnet.
                              properties:
                                destination:
                                  description: Destination is a CIDR.
                                  type: string
                                nextHop:
                                  description: NextHop is the address that the traffic
                                    goes to.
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
                                description: IPv6Mode sets both the address mode and
                                  the router advertisement mode.
                                enum:
                                - SLAAC
                                - DHCPv6Stateful
                                - DHCPv6Stateless
                                type: string
                            type: object
                          prefixLength:
                            description: PrefixLength is the size of a range that
                              the pool chooses, such as 24. The default is the pool's.
                            format: int32
                            maximum: 128
                            minimum: 0
                            type: integer
                          renamedFrom:
                            description: RenamedFrom is the name that it had. Its
                              marks and default names are rewritten, and nothing is
                              made or deleted.
                            type: string
                          retain:
                            description: |-
                              Retain keeps the resource, and what it needs, through destroy and prune.
                              It is stored in the cloud, so only an explicit false clears it.
                            type: boolean
                          subnetPool:
                            description: SubnetPool is the Neutron subnet pool, or
                              the VPC's IPAM pool, that the range comes from.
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
                      description: Tags are added to the resource (on AWS, key=value).
                        Other tags stay.
                      items:
                        type: string
                      type: array
                  required:
                  - name
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              openstack:
                description: OpenStack places the stack in an OpenStack project.
                properties:
                  cloud:
                    description: Cloud names an entry of clouds.yaml. Without it,
                      the OS_* variables apply.
                    type: string
                  lease:
                    description: |-
                      Lease is None where subnet pools may not be created. Nothing then keeps
                      two writers apart. The default is SubnetPool.
                    enum:
                    - SubnetPool
                    - None
                    type: string
                  projectID:
                    description: ProjectID refuses credentials for any other project.
                    type: string
                  region:
                    description: Region chooses among the regions of the credentials.
                    type: string
                type: object
                x-kubernetes-validations:
                - message: cloud cannot change
                  rule: '(has(self.cloud) ? self.cloud : ''-'') == (has(oldSelf.cloud)
                    ? oldSelf.cloud : ''-'')'
                - message: region cannot change
                  rule: '(has(self.region) ? self.region : ''-'') == (has(oldSelf.region)
                    ? oldSelf.region : ''-'')'
              portPools:
                description: PortPools are those that machines take ports from.
                items:
                  description: PortPool is a PortPool of the cluster's stack.
                  properties:
                    addresses:
                      description: Addresses has the stack keep one member for each
                        of these addresses.
                      items:
                        type: string
                      type: array
                    match:
                      description: Match selects resources that exist already. They
                        outlive the stack.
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
                    name:
                      description: Name is what a ref calls it.
                      type: string
                    network:
                      description: Network is the members' network. It may be left
                        out beside subnet.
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
                    renamedFrom:
                      description: RenamedFrom is the name that it had. Its marks
                        and default names are rewritten, and nothing is made or deleted.
                      type: string
                    retain:
                      description: Retain keeps the members that the stack made through
                        destroy and prune.
                      type: boolean
                    securityGroups:
                      description: SecurityGroups are set on the members that the
                        stack makes.
                      items:
                        description: |-
                          Reference points at an object of the stack, or selects a resource that
                          exists already. Exactly one field is set.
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
                      type: array
                    size:
                      description: Size has the stack keep this many members.
                      format: int32
                      maximum: 100000
                      minimum: 0
                      type: integer
                    stack:
                      description: Stack names the Stack. It may be left out when
                        there is only one.
                      type: string
                    subnet:
                      description: Subnet is the members' subnet.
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
                  required:
                  - name
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              publicIPPools:
                description: PublicIPPools are those that public addresses come from.
                items:
                  description: PublicIPPool is a PublicIPPool of the cluster's stack.
                  properties:
                    addresses:
                      description: Addresses has the stack keep one member for each
                        of these addresses.
                      items:
                        type: string
                      type: array
                    aws:
                      description: AWS names the owner's IPv4 pool.
                      properties:
                        fallback:
                          description: Fallback says what happens when the pool is
                            empty. The default is None, which blocks.
                          enum:
                          - None
                          - Amazon
                          type: string
                        publicIPv4Pool:
                          description: PublicIPv4Pool selects the pool.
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
                      type: object
                    match:
                      description: Match selects resources that exist already. They
                        outlive the stack.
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
                    name:
                      description: Name is what a ref calls it.
                      type: string
                    network:
                      description: Network is the external network (OpenStack).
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
                    renamedFrom:
                      description: RenamedFrom is the name that it had. Its marks
                        and default names are rewritten, and nothing is made or deleted.
                      type: string
                    retain:
                      description: Retain keeps the members that the stack made through
                        destroy and prune.
                      type: boolean
                    size:
                      description: Size has the stack keep this many members.
                      format: int32
                      maximum: 100000
                      minimum: 0
                      type: integer
                    stack:
                      description: Stack names the Stack. It may be left out when
                        there is only one.
                      type: string
                  required:
                  - name
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              routers:
                description: Routers are made for the cluster.
                items:
                  description: Router is a Router of the cluster's stack.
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
                    description:
                      description: Description is free text.
                      type: string
                    displayName:
                      description: DisplayName is the name in the cloud. The default
                        is STACK-NAME.
                      type: string
                    gateway:
                      description: Gateway is the way out. On AWS, {} is an internet
                        gateway.
                      properties:
                        adopt:
                          description: Adopt takes over an existing resource instead
                            of creating one.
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
                        nat:
                          description: NAT makes it a NAT gateway (AWS).
                          properties:
                            publicIP:
                              description: PublicIP is its address. Leaving it out
                                is the same as {}.
                              properties:
                                address:
                                  description: Address asks the cloud for this exact
                                    address, where its policy allows that.
                                  type: string
                                adopt:
                                  description: Adopt takes over an existing resource
                                    instead of creating one.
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
                                  description: From takes an address that exists,
                                    or draws from a pool.
                                  properties:
                                    pool:
                                      description: Pool is a PublicIPPool of the stack.
                                      properties:
                                        id:
                                          description: ID selects by cloud ID.
                                          type: string
                                        name:
                                          description: Name selects by exact cloud
                                            name. A public address's name is the address.
                                          type: string
                                        ref:
                                          description: Ref names an object of the
                                            stack. A subnet is NETWORK/SUBNET.
                                          type: string
                                        tags:
                                          description: Tags selects the resource that
                                            has all of these tags (on AWS, key=value).
                                          items:
                                            type: string
                                          type: array
                                      type: object
                                    publicIP:
                                      description: PublicIP is a PublicIP of the stack,
                                        or an address to borrow. A borrowed one is
                                        never released.
                                      properties:
                                        id:
                                          description: ID selects by cloud ID.
                                          type: string
                                        name:
                                          description: Name selects by exact cloud
                                            name. A public address's name is the address.
                                          type: string
                                        ref:
                                          description: Ref names an object of the
                                            stack. A subnet is NETWORK/SUBNET.
                                          type: string
                                        tags:
                                          description: Tags selects the resource that
                                            has all of these tags (on AWS, key=value).
                                          items:
                                            type: string
                                          type: array
                                      type: object
                                  type: object
                                network:
                                  description: Network is the external network to
                                    allocate from (OpenStack).
                                  properties:
                                    id:
                                      description: ID selects by cloud ID.
                                      type: string
                                    name:
                                      description: Name selects by exact cloud name.
                                        A public address's name is the address.
                                      type: string
                                    ref:
                                      description: Ref names an object of the stack.
                                        A subnet is NETWORK/SUBNET.
                                      type: string
                                    tags:
                                      description: Tags selects the resource that
                                        has all of these tags (on AWS, key=value).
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
                                  description: Subnet is the subnet of an external
                                    network to allocate from (OpenStack).
                                  properties:
                                    id:
                                      description: ID selects by cloud ID.
                                      type: string
                                    name:
                                      description: Name selects by exact cloud name.
                                        A public address's name is the address.
                                      type: string
                                    ref:
                                      description: Ref names an object of the stack.
                                        A subnet is NETWORK/SUBNET.
                                      type: string
                                    tags:
                                      description: Tags selects the resource that
                                        has all of these tags (on AWS, key=value).
                                      items:
                                        type: string
                                      type: array
                                  type: object
                                tags:
                                  description: Tags are added to the address (on AWS,
                                    key=value). Other tags stay.
                                  items:
                                    type: string
                                  type: array
                              type: object
                            subnet:
                              description: Subnet is the public subnet that holds
                                it.
                              properties:
                                id:
                                  description: ID selects by cloud ID.
                                  type: string
                                name:
                                  description: Name selects by exact cloud name. A
                                    public address's name is the address.
                                  type: string
                                ref:
                                  description: Ref names an object of the stack. A
                                    subnet is NETWORK/SUBNET.
                                  type: string
                                tags:
                                  description: Tags selects the resource that has
                                    all of these tags (on AWS, key=value).
                                  items:
                                    type: string
                                  type: array
                              type: object
                          required:
                          - subnet
                          type: object
                        network:
                          description: Network is the external network (OpenStack).
                            It may be left out where there is only one.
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
                        retain:
                          description: |-
                            Retain keeps the resource, and what it needs, through destroy and prune.
                            It is stored in the cloud, so only an explicit false clears it.
                          type: boolean
                      type: object
                    name:
                      description: Name is what a ref calls it.
                      type: string
                    renamedFrom:
                      description: RenamedFrom is the name that it had. Its marks
                        and default names are rewritten, and nothing is made or deleted.
                      type: string
                    retain:
                      description: |-
                        Retain keeps the resource, and what it needs, through destroy and prune.
                        It is stored in the cloud, so only an explicit false clears it.
                      type: boolean
                    stack:
                      description: Stack names the Stack. It may be left out when
                        there is only one.
                      type: string
                    subnets:
                      description: Subnets are those that the router serves. Subnets
                        that others attached stay.
                      items:
                        description: |-
                          Reference points at an object of the stack, or selects a resource that
                          exists already. Exactly one field is set.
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
                      type: array
                    tags:
                      description: Tags are added to the resource (on AWS, key=value).
                        Other tags stay.
                      items:
                        type: string
                      type: array
                  required:
                  - name
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              securityGroups:
                description: SecurityGroups are made for the cluster.
                items:
                  description: SecurityGroup is a SecurityGroup of the cluster's stack.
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
                    description:
                      description: Description is free text.
                      type: string
                    displayName:
                      description: DisplayName is the name in the cloud. The default
                        is STACK-NAME.
                      type: string
                    egress:
                      description: Egress lists the traffic that may go out. Left
                        out it allows all, and [] allows none.
                      items:
                        description: Rule allows traffic. With neither cidr nor securityGroup,
                          the peer is anyone.
                        properties:
                          cidr:
                            description: CIDR is the peer's range.
                            type: string
                          description:
                            description: Description is free text.
                            type: string
                          family:
                            description: Family limits a rule without a cidr to one
                              family. The default is both.
                            enum:
                            - IPv4
                            - IPv6
                            type: string
                          icmpCode:
                            description: ICMPCode limits it further.
                            format: int32
                            maximum: 255
                            minimum: 0
                            type: integer
                          icmpType:
                            description: ICMPType limits an ICMP rule to one message
                              type.
                            format: int32
                            maximum: 255
                            minimum: 0
                            type: integer
                          portRange:
                            anyOf:
                            - type: integer
                            - type: string
                            description: PortRange is one port, or a range such as
                              8000-8080. The default is all.
                            x-kubernetes-int-or-string: true
                            x-kubernetes-validations:
                            - message: the number is out of range
                              rule: type(self) in [string] || self >= 0 && self <=
                                65535
                          protocol:
                            anyOf:
                            - type: integer
                            - type: string
                            description: Protocol is TCP, UDP, SCTP, ICMP, ICMPv6,
                              another IP protocol such as VRRP, ESP or GRE, or a number.
                              The default is all.
                            x-kubernetes-int-or-string: true
                            x-kubernetes-validations:
                            - message: the number is out of range
                              rule: type(self) in [string] || self >= 0 && self <=
                                65535
                          securityGroup:
                            description: SecurityGroup makes that group's members
                              the peer.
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
                        type: object
                      maxItems: 10000
                      type: array
                    ingress:
                      description: Ingress lists the traffic that may come in.
                      items:
                        description: Rule allows traffic. With neither cidr nor securityGroup,
                          the peer is anyone.
                        properties:
                          cidr:
                            description: CIDR is the peer's range.
                            type: string
                          description:
                            description: Description is free text.
                            type: string
                          family:
                            description: Family limits a rule without a cidr to one
                              family. The default is both.
                            enum:
                            - IPv4
                            - IPv6
                            type: string
                          icmpCode:
                            description: ICMPCode limits it further.
                            format: int32
                            maximum: 255
                            minimum: 0
                            type: integer
                          icmpType:
                            description: ICMPType limits an ICMP rule to one message
                              type.
                            format: int32
                            maximum: 255
                            minimum: 0
                            type: integer
                          portRange:
                            anyOf:
                            - type: integer
                            - type: string
                            description: PortRange is one port, or a range such as
                              8000-8080. The default is all.
                            x-kubernetes-int-or-string: true
                            x-kubernetes-validations:
                            - message: the number is out of range
                              rule: type(self) in [string] || self >= 0 && self <=
                                65535
                          protocol:
                            anyOf:
                            - type: integer
                            - type: string
                            description: Protocol is TCP, UDP, SCTP, ICMP, ICMPv6,
                              another IP protocol such as VRRP, ESP or GRE, or a number.
                              The default is all.
                            x-kubernetes-int-or-string: true
                            x-kubernetes-validations:
                            - message: the number is out of range
                              rule: type(self) in [string] || self >= 0 && self <=
                                65535
                          securityGroup:
                            description: SecurityGroup makes that group's members
                              the peer.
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
                        type: object
                      maxItems: 10000
                      type: array
                    name:
                      description: Name is what a ref calls it.
                      type: string
                    network:
                      description: Network is the group's VPC (AWS). The default is
                        that of the ports that use it, or the stack's only Network.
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
                    renamedFrom:
                      description: RenamedFrom is the name that it had. Its marks
                        and default names are rewritten, and nothing is made or deleted.
                      type: string
                    retain:
                      description: |-
                        Retain keeps the resource, and what it needs, through destroy and prune.
                        It is stored in the cloud, so only an explicit false clears it.
                      type: boolean
                    rules:
                      description: Rules add to ingress and egress. They are keyed
                        by name, so that a Kustomize patch can change one.
                      items:
                        description: NamedRule is a rule with a name, which the cloud
                          never sees.
                        properties:
                          cidr:
                            description: CIDR is the peer's range.
                            type: string
                          description:
                            description: Description is free text.
                            type: string
                          direction:
                            description: Direction is Ingress by default. Egress needs
                              the group's egress to be written, if only as [].
                            enum:
                            - Ingress
                            - Egress
                            type: string
                          family:
                            description: Family limits a rule without a cidr to one
                              family. The default is both.
                            enum:
                            - IPv4
                            - IPv6
                            type: string
                          icmpCode:
                            description: ICMPCode limits it further.
                            format: int32
                            maximum: 255
                            minimum: 0
                            type: integer
                          icmpType:
                            description: ICMPType limits an ICMP rule to one message
                              type.
                            format: int32
                            maximum: 255
                            minimum: 0
                            type: integer
                          name:
                            description: Name identifies the rule within its group.
                            type: string
                          portRange:
                            anyOf:
                            - type: integer
                            - type: string
                            description: PortRange is one port, or a range such as
                              8000-8080. The default is all.
                            x-kubernetes-int-or-string: true
                            x-kubernetes-validations:
                            - message: the number is out of range
                              rule: type(self) in [string] || self >= 0 && self <=
                                65535
                          protocol:
                            anyOf:
                            - type: integer
                            - type: string
                            description: Protocol is TCP, UDP, SCTP, ICMP, ICMPv6,
                              another IP protocol such as VRRP, ESP or GRE, or a number.
                              The default is all.
                            x-kubernetes-int-or-string: true
                            x-kubernetes-validations:
                            - message: the number is out of range
                              rule: type(self) in [string] || self >= 0 && self <=
                                65535
                          securityGroup:
                            description: SecurityGroup makes that group's members
                              the peer.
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
                        required:
                        - name
                        type: object
                      maxItems: 10000
                      type: array
                      x-kubernetes-list-map-keys:
                      - name
                      x-kubernetes-list-type: map
                    stack:
                      description: Stack names the Stack. It may be left out when
                        there is only one.
                      type: string
                    tags:
                      description: Tags are added to the resource (on AWS, key=value).
                        Other tags stay.
                      items:
                        type: string
                      type: array
                  required:
                  - name
                  type: object
                maxItems: 32
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              serverGroups:
                description: ServerGroups are made for the cluster.
                items:
                  description: ServerGroup is a ServerGroup of the cluster's stack.
                  properties:
                    name:
                      description: Name is what a ref calls it.
                      type: string
                    policy:
                      description: Policy says how the servers are placed.
                      enum:
                      - Affinity
                      - AntiAffinity
                      - SoftAffinity
                      - SoftAntiAffinity
                      type: string
                    renamedFrom:
                      description: RenamedFrom is the name that it had. Its marks
                        and default names are rewritten, and nothing is made or deleted.
                      type: string
                    stack:
                      description: Stack names the Stack. It may be left out when
                        there is only one.
                      type: string
                  required:
                  - name
                  - policy
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              settleTime:
                description: SettleTime is how long a write may take to show in the
                  cloud. The default is 10s.
                pattern: ^([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h)){1,4}$
                type: string
              subnet:
                description: |-
                  Subnet is the cluster's subnet. It takes the ports that name no network, and is the default
                  primarySubnet. A change applies to new machines.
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
            required:
            - subnet
            type: object
            x-kubernetes-validations:
            - message: controlPlaneEndpoint.host cannot change
              rule: '!has(oldSelf.controlPlaneEndpoint) || !has(oldSelf.controlPlaneEndpoint.host)
                || has(self.controlPlaneEndpoint) && has(self.controlPlaneEndpoint.host)
                && self.controlPlaneEndpoint.host == oldSelf.controlPlaneEndpoint.host'
            - message: controlPlaneEndpoint.port cannot change
              rule: '!oldSelf.?controlPlaneEndpoint.?port.hasValue() || self.?controlPlaneEndpoint.?port
                == oldSelf.?controlPlaneEndpoint.?port'
            - message: apiServer.loadBalancer.publicIP is the endpoint, and cannot
                be dropped
              rule: '!oldSelf.?apiServer.?loadBalancer.?publicIP.hasValue() || self.?apiServer.?loadBalancer.?publicIP.hasValue()'
            - message: apiServer cannot be dropped or change its kind
              rule: '!has(oldSelf.apiServer) || has(self.apiServer) && has(self.apiServer.loadBalancer)
                == has(oldSelf.apiServer.loadBalancer) && has(self.apiServer.publicIP)
                == has(oldSelf.apiServer.publicIP)'
            - message: deletionProtection would keep every machine from being deleted;
                use retain
              rule: '!has(self.deletionProtection) || !self.deletionProtection'
            - message: set exactly one of openstack and aws
              rule: has(self.openstack) != has(self.aws)
            - message: a stack cannot move to another cloud
              rule: has(self.aws) == has(oldSelf.aws)
          status:
            description: BerthClusterStatus reports a cluster. Nothing in it is needed
              to find or delete a resource.
            properties:
              bastionAddresses:
                description: BastionAddresses has the bastion's primary address first.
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
              failureDomains:
                description: FailureDomains are those of the spec.
                items:
                  description: |-
                    FailureDomain is the Schema for Cluster API failure domains.
                    It allows controllers to understand how many failure domains a cluster can optionally span across.
                  properties:
                    attributes:
                      additionalProperties:
                        type: string
                      description: attributes is a free form map of attributes an
                        infrastructure provider might use or require.
                      type: object
                    controlPlane:
                      description: controlPlane determines if this failure domain
                        is suitable for use by control plane machines.
                      type: boolean
                    name:
                      description: name is the name of the failure domain.
                      maxLength: 256
                      minLength: 1
                      type: string
                  required:
                  - name
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              id:
                description: ID is the cloud ID of the object's main resource.
                type: string
              ids:
                additionalProperties:
                  type: string
                description: IDs has the cloud ID of each of the cluster's objects
                  and subnets, by key, as in network/nodes/subnet/main.
                type: object
              initialization:
                description: Initialization is provisioned once machines can be made.
                properties:
                  provisioned:
                    description: Provisioned stays true once it is.
                    type: boolean
                type: object
              serviceStack:
                description: ServiceStack is the --service-stack for a berth-controller
                  inside the cluster. It is destroyed with the cluster.
                type: string
            type: object
        required:
        - metadata
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
