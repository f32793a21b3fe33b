---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  labels:
    cluster.x-k8s.io/v1beta2: v1alpha1
  name: berthmachinetemplates.infrastructure.cluster.x-k8s.io
spec:
  group: infrastructure.cluster.x-k8s.io
  names:
    categories:
    - cluster-api
    kind: BerthMachineTemplate
    listKind: BerthMachineTemplateList
    plural: berthmachinetemplates
    singular: berthmachinetemplate
  scope: Namespaced
  versions:
  - name: v1alpha1
    schema:
      openAPIV3Schema:
        description: BerthMachineTemplate is what BerthMachines are made from. An
          edit applies to new ones.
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
            description: BerthMachineTemplateSpec holds the template.
            properties:
              template:
                description: Template describes each BerthMachine.
                properties:
                  metadata:
                    description: |-
                      ObjectMeta is metadata that all persisted resources must have, which includes all objects
                      users must create. This is a copy of customizable fields from metav1.ObjectMeta.

                      ObjectMeta is embedded in `Machine.Spec`, `MachineDeployment.Template` and `MachineSet.Template`,
                      which are not top-level Kubernetes objects. Given that metav1.ObjectMeta has lots of special cases
                      and read-only fields which end up in the generated CRD validation, having it as a subset simplifies
                      the API and some issues that can impact user experience.

                      During the [upgrade to controller-tools@v2](https://github.com/kubernetes-sigs/cluster-api/pull/1054)
                      for v1alpha2, we noticed a failure would occur running Cluster API test suite against the new CRDs,
                      specifically `spec.metadata.creationTimestamp in body must be of type string: "null"`.
                      The investigation showed that `controller-tools@v2` behaves differently than its previous version
                      when handling types from [metav1](k8s.io/apimachinery/pkg/apis/meta/v1) package.

                      In more details, we found that embedded (non-top level) types that embedded `metav1.ObjectMeta`
                      had validation properties, including for `creationTimestamp` (metav1.Time).
                      The `metav1.Time` type specifies a custom json marshaller that, when IsZero() is true, returns `null`
                      which breaks validation because the field isn't marked as nullable.

                      In future versions, controller-tools@v2 might allow overriding the type and validation for embedded
                      types. When that happens, this hack should be revisited.
                    minProperties: 1
                    properties:
                      annotations:
                        additionalProperties:
                          type: string
                        description: |-
                          annotations is an unstructured key value map stored with a resource that may be
                          set by external tools to store and retrieve arbitrary metadata. They are not
                          queryable and should be preserved when modifying objects.
                          More info: http://kubernetes.io/docs/user-guide/annotations
                        type: object
                      labels:
                        additionalProperties:
                          type: string
                        description: |-
                          labels is a map of string keys and values that can be used to organize and categorize
                          (scope and select) objects. May match selectors of replication controllers
                          and services.
                          More info: http://kubernetes.io/docs/user-guide/labels
                        type: object
                    type: object
                  spec:
                    description: |-
                      BerthMachineSpec is a Server's spec. Without ports it has one, named main, and a port that
                      names no network is on the cluster's subnet. Its user data is the Machine's bootstrap data.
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
                        description: AWS holds EC2's options.
                        properties:
                          instanceProfile:
                            description: InstanceProfile is the name or ARN of an
                              IAM instance profile.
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
                            description: RootVolume holds EBS's options for the root
                              volume.
                            properties:
                              encrypted:
                                description: Encrypted is true by default. With false,
                                  the image and the account's default decide.
                                type: boolean
                              iops:
                                description: IOPS is required for the types io1 and
                                  io2, and optional for gp3.
                                format: int32
                                maximum: 2147483647
                                minimum: 0
                                type: integer
                              kmsKey:
                                description: KMSKey is the ID, alias or ARN of the
                                  key. The default is the account's key for EBS.
                                type: string
                              throughput:
                                description: Throughput is in MiB/s, for the type
                                  gp3.
                                format: int32
                                maximum: 2147483647
                                minimum: 0
                                type: integer
                            type: object
                          spot:
                            description: Spot asks for a Spot Instance. When EC2 takes
                              it back, the next apply launches another on the same
                              ports.
                            properties:
                              maxPrice:
                                description: MaxPrice is the most to pay for an hour,
                                  in USD, as in "0.05". The default is the On-Demand
                                  price.
                                type: string
                            type: object
                        type: object
                      dataVolumes:
                        description: DataVolumes are made for this server, and keyed
                          by name. In a set each server has its own.
                        items:
                          description: 'DataVolume is a volume of one server, which
                            every successor of that server gets. It is retained unless
                            it says retain: false.'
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
                                  description: IOPS is required for the types io1
                                    and io2, and optional for gp3.
                                  format: int32
                                  maximum: 2147483647
                                  minimum: 0
                                  type: integer
                                kmsKey:
                                  description: KMSKey is the ID, alias or ARN of the
                                    key. The default is the account's key for EBS.
                                  type: string
                                throughput:
                                  description: Throughput is in MiB/s, for the type
                                    gp3.
                                  format: int32
                                  maximum: 2147483647
                                  minimum: 0
                                  type: integer
                              type: object
                            description:
                              description: Description is free text.
                              type: string
                            device:
                              description: Device is its device name. AWS requires
                                one.
                              type: string
                            displayName:
                              description: DisplayName is the name in the cloud. The
                                default is STACK-NAME.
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
                            name:
                              description: Name identifies the volume within its server.
                              type: string
                            renamedFrom:
                              description: RenamedFrom is the name that it had. Its
                                marks and default names are rewritten, and nothing
                                is made or deleted.
                              type: string
                            retain:
                              description: |-
                                Retain keeps the resource, and what it needs, through destroy and prune.
                                It is stored in the cloud, so only an explicit false clears it.
                              type: boolean
                            sizeGiB:
                              description: SizeGiB is its size. It can only grow,
                                and the guest has to grow its file system.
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
                              description: Tags are added to the resource (on AWS,
                                key=value). Other tags stay.
                              items:
                                type: string
                              type: array
                            type:
                              description: Type is the cloud's volume type. On AWS
                                the default is gp3.
                              type: string
                            zone:
                              description: Zone is Cinder's or EC2's availability
                                zone. On AWS the default is that of its server.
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
                      generation:
                        description: Generation is kept on the server. Raising it
                          replaces the server exactly once.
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
                      metadata:
                        additionalProperties:
                          type: string
                        description: Metadata is Nova metadata, or tags on AWS. Keys
                          that others set stay.
                        type: object
                      openstack:
                        description: OpenStack holds Nova's options.
                        properties:
                          configDrive:
                            description: ConfigDrive offers metadata on a drive.
                            type: boolean
                        type: object
                      ports:
                        description: Ports are keyed by name, and attached in this
                          order. At least one is required.
                        items:
                          description: ServerPort is one NIC.
                          properties:
                            addresses:
                              description: Addresses default to one for each family
                                that the network has. [] asks for none.
                              items:
                                description: PortAddress asks for an address on a
                                  subnet, for one exact address, or both.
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
                                        description: Tags selects the resource that
                                          has all of these tags (on AWS, key=value).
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
                              description: AllowedAddressPairs are further source
                                addresses that the port may use (OpenStack).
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
                                    description: Port stands for every address of
                                      that port, usually a virtual one.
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
                              description: DisplayName is the name in the cloud. The
                                default is STACK-NAME.
                              type: string
                            from:
                              description: From takes a port that exists instead of
                                making one.
                              properties:
                                pool:
                                  description: Pool is a PortPool of the stack.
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
                                  description: Port is a Port of the stack, or a port
                                    to borrow. A borrowed one goes back as found.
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
                            name:
                              description: Name identifies the port within its server.
                              type: string
                            network:
                              description: Network may be left out when an address
                                names its subnet.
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
                            openstack:
                              description: OpenStack holds Neutron's options.
                              properties:
                                adminStateUp:
                                  description: AdminStateUp false takes the port down.
                                  type: boolean
                                bindingProfile:
                                  description: BindingProfile is passed to the back
                                    end. Keys that others set stay.
                                  properties:
                                    capabilities:
                                      description: Capabilities holds switchdev for
                                        Open vSwitch hardware offload.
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
                                    description: DHCPOption is one extra DHCP option.
                                    properties:
                                      family:
                                        description: Family defaults to IPv4.
                                        enum:
                                        - IPv4
                                        - IPv6
                                        type: string
                                      name:
                                        description: Name is the option's name or
                                          number.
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
                                  description: HostID binds the port to a host. Nova
                                    overwrites it on attach.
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
                            renamedFrom:
                              description: RenamedFrom is the name that it had. Its
                                marks and default names are rewritten, and nothing
                                is made or deleted.
                              type: string
                            retain:
                              description: |-
                                Retain keeps the resource, and what it needs, through destroy and prune.
                                It is stored in the cloud, so only an explicit false clears it.
                              type: boolean
                            securityGroups:
                              description: SecurityGroups default to the cloud's own
                                choice. [] asks for none.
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
                                    description: Tags selects the resource that has
                                      all of these tags (on AWS, key=value).
                                    items:
                                      type: string
                                    type: array
                                type: object
                              type: array
                            tags:
                              description: Tags are added to the resource (on AWS,
                                key=value). Other tags stay.
                              items:
                                type: string
                              type: array
                            trunk:
                              description: Trunk makes the port a trunk's parent (OpenStack).
                              properties:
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
                                displayName:
                                  description: DisplayName is the name in the cloud.
                                    The default is STACK-NAME.
                                  type: string
                                retain:
                                  description: |-
                                    Retain keeps the resource, and what it needs, through destroy and prune.
                                    It is stored in the cloud, so only an explicit false clears it.
                                  type: boolean
                                subports:
                                  description: Subports are keyed by name. Subports
                                    that others added stay.
                                  items:
                                    description: Subport is a port that a trunk carries
                                      on one VLAN.
                                    properties:
                                      addresses:
                                        description: Addresses default to one for
                                          each family that the network has. [] asks
                                          for none.
                                        items:
                                          description: PortAddress asks for an address
                                            on a subnet, for one exact address, or
                                            both.
                                          properties:
                                            address:
                                              description: Address is a fixed address.
                                              type: string
                                            subnet:
                                              description: Subnet implies its network.
                                              properties:
                                                id:
                                                  description: ID selects by cloud
                                                    ID.
                                                  type: string
                                                name:
                                                  description: Name selects by exact
                                                    cloud name. A public address's
                                                    name is the address.
                                                  type: string
                                                ref:
                                                  description: Ref names an object
                                                    of the stack. A subnet is NETWORK/SUBNET.
                                                  type: string
                                                tags:
                                                  description: Tags selects the resource
                                                    that has all of these tags (on
                                                    AWS, key=value).
                                                  items:
                                                    type: string
                                                  type: array
                                              type: object
                                          type: object
                                        type: array
                                      adopt:
                                        description: Adopt takes over an existing
                                          resource instead of creating one.
                                        properties:
                                          acceptLoss:
                                            description: |-
                                              AcceptLoss lets an adopted server be replaced or deleted although the cloud
                                              may delete ports and volumes with it. Whatever of the object is gone is then
                                              made anew, where otherwise a missing ID is an error.
                                            type: boolean
                                          id:
                                            description: ID is the resource's cloud
                                              ID.
                                            type: string
                                        required:
                                        - id
                                        type: object
                                      allowedAddressPairs:
                                        description: AllowedAddressPairs are further
                                          source addresses that the port may use (OpenStack).
                                        items:
                                          description: AddressPair sets one of address
                                            and port.
                                          properties:
                                            address:
                                              description: Address is an address or
                                                a CIDR.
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
                                                  description: ID selects by cloud
                                                    ID.
                                                  type: string
                                                name:
                                                  description: Name selects by exact
                                                    cloud name. A public address's
                                                    name is the address.
                                                  type: string
                                                ref:
                                                  description: Ref names an object
                                                    of the stack. A subnet is NETWORK/SUBNET.
                                                  type: string
                                                tags:
                                                  description: Tags selects the resource
                                                    that has all of these tags (on
                                                    AWS, key=value).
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
                                            description: SourceDestCheck false lets
                                              the instance forward traffic.
                                            type: boolean
                                        type: object
                                      description:
                                        description: Description is free text.
                                        type: string
                                      displayName:
                                        description: DisplayName is the name in the
                                          cloud. The default is STACK-NAME.
                                        type: string
                                      name:
                                        description: Name identifies the subport within
                                          its trunk.
                                        type: string
                                      network:
                                        description: Network may be left out when
                                          an address names its subnet.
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
                                      openstack:
                                        description: OpenStack holds Neutron's options.
                                        properties:
                                          adminStateUp:
                                            description: AdminStateUp false takes
                                              the port down.
                                            type: boolean
                                          bindingProfile:
                                            description: BindingProfile is passed
                                              to the back end. Keys that others set
                                              stay.
                                            properties:
                                              capabilities:
                                                description: Capabilities holds switchdev
                                                  for Open vSwitch hardware offload.
                                                items:
                                                  type: string
                                                type: array
                                              trusted:
                                                description: Trusted makes an SR-IOV
                                                  virtual function trusted.
                                                type: boolean
                                              values:
                                                additionalProperties:
                                                  type: string
                                                description: Values are further keys.
                                                type: object
                                            type: object
                                          dhcpOptions:
                                            description: DHCPOptions are extra DHCP
                                              options.
                                            items:
                                              description: DHCPOption is one extra
                                                DHCP option.
                                              properties:
                                                family:
                                                  description: Family defaults to
                                                    IPv4.
                                                  enum:
                                                  - IPv4
                                                  - IPv6
                                                  type: string
                                                name:
                                                  description: Name is the option's
                                                    name or number.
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
                                            description: DNSName is the port's name
                                              in Neutron's DNS.
                                            type: string
                                          hostID:
                                            description: HostID binds the port to
                                              a host. Nova overwrites it on attach.
                                            type: string
                                          mac:
                                            description: MAC is a fixed hardware address.
                                            type: string
                                          portSecurity:
                                            description: PortSecurity false turns
                                              off security groups and anti-spoofing.
                                            type: boolean
                                          propagateUplinkStatus:
                                            description: PropagateUplinkStatus makes
                                              a virtual function follow its physical
                                              link.
                                            type: boolean
                                          qosPolicy:
                                            description: QoSPolicy selects a QoS policy.
                                            properties:
                                              id:
                                                description: ID selects by cloud ID.
                                                type: string
                                              name:
                                                description: Name selects by exact
                                                  cloud name. A public address's name
                                                  is the address.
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
                                          vnicType:
                                            description: 'VNICType is Neutron''s own
                                              word: normal, direct, macvtap, baremetal
                                              and so on.'
                                            type: string
                                        type: object
                                      renamedFrom:
                                        description: RenamedFrom is the name that
                                          it had. Its marks and default names are
                                          rewritten, and nothing is made or deleted.
                                        type: string
                                      retain:
                                        description: |-
                                          Retain keeps the resource, and what it needs, through destroy and prune.
                                          It is stored in the cloud, so only an explicit false clears it.
                                        type: boolean
                                      securityGroups:
                                        description: SecurityGroups default to the
                                          cloud's own choice. [] asks for none.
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
                                        type: array
                                      tags:
                                        description: Tags are added to the resource
                                          (on AWS, key=value). Other tags stay.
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
                                  description: Tags are added to the resource (on
                                    AWS, key=value). Other tags stay.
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
                        description: PowerState starts or stops the server. Without
                          it, one that somebody has stopped stays so.
                        enum:
                        - Running
                        - Stopped
                        type: string
                      primarySubnet:
                        description: PrimarySubnet picks the primary address when
                          no port is marked primary.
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
                      providerID:
                        description: ProviderID is filled in once the server has come
                          up.
                        maxLength: 512
                        minLength: 1
                        type: string
                      publicIP:
                        description: PublicIP goes on the port that has the primary
                          address.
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
                      sshKey:
                        description: SSHKey is a KeyPair of the stack, or a key pair
                          that the cloud has.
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
                        description: Tags are added to the resource (on AWS, key=value).
                          Other tags stay.
                        items:
                          type: string
                        type: array
                      userData:
                        description: UserData is given to the server at first boot.
                        properties:
                          file:
                            description: File reads it from a file, relative to the
                              manifest (CLI only).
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
                                      description: Family picks the address of that
                                        family.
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
                                    port:
                                      description: 'Port stands for that port''s address.
                                        Beside server, it is {name: PORT}.'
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
                                      description: PublicIP stands for that public
                                        address.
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
                                    server:
                                      description: Server stands for that server's
                                        primary address.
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
                                    subnet:
                                      description: Subnet picks the address on that
                                        subnet.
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
                                value:
                                  description: Value is literal text.
                                  type: string
                              type: object
                            description: Vars fill in ${berth.NAME}.
                            type: object
                        type: object
                      volumes:
                        description: Volumes are attached. Each is a Volume of the
                          stack, or one that exists and is never deleted.
                        items:
                          description: VolumeAttachment attaches a volume.
                          properties:
                            device:
                              description: Device is its device name. AWS requires
                                one.
                              type: string
                            volume:
                              description: Volume refers to it, or selects it.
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
                          - volume
                          type: object
                        type: array
                      zone:
                        description: Zone is the availability zone.
                        type: string
                    type: object
                    x-kubernetes-validations:
                    - message: providerID and adopt name one server, so a template
                        cannot have them
                      rule: '!has(self.providerID) && !has(self.adopt)'
                    - message: the user data is the Machine's bootstrap data, so userData
                        takes only vars
                      rule: '!has(self.userData) || !has(self.userData.value) && !has(self.userData.secretRef)
                        && !has(self.userData.file)'
                    - message: a machine's server cannot be retained; retain its ports,
                        addresses or root volume
                      rule: '!has(self.retain) || !self.retain'
                required:
                - spec
                type: object
            required:
            - template
            type: object
          status:
            description: BerthMachineTemplateStatus tells the cluster autoscaler what
              a node would have, so that it can scale from zero.
            properties:
              capacity:
                additionalProperties:
                  anyOf:
                  - type: integer
                  - type: string
                  pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                  x-kubernetes-int-or-string: true
                description: Capacity has cpu and memory and, where they are known,
                  ephemeral-storage and nvidia.com/gpu.
                type: object
              nodeInfo:
                description: NodeInfo is set where the flavor tells the architecture
                  (AWS).
                properties:
                  architecture:
                    description: Architecture is amd64 or arm64.
                    type: string
                type: object
              observedGeneration:
                description: ObservedGeneration is that of the spec whose flavor was
                  found.
                format: int64
                type: integer
            type: object
        required:
        - metadata
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
