---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  name: securitygroups.berth.dev
spec:
  group: berth.dev
  names:
    categories:
    - berth
    kind: SecurityGroup
    listKind: SecurityGroupList
    plural: securitygroups
    singular: securitygroup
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
        description: SecurityGroup is a security group and all of its rules.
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
            description: SecurityGroupSpec describes a group. Rules that it does not
              list are removed.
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
              description:
                description: Description is free text.
                type: string
              displayName:
                description: DisplayName is the name in the cloud. The default is
                  STACK-NAME.
                type: string
              egress:
                description: Egress lists the traffic that may go out. Left out it
                  allows all, and [] allows none.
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
                      description: Family limits a rule without a cidr to one family.
                        The default is both.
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
                      description: ICMPType limits an ICMP rule to one message type.
                      format: int32
                      maximum: 255
                      minimum: 0
                      type: integer
                    portRange:
                      anyOf:
                      - type: integer
                      - type: string
                      description: PortRange is one port, or a range such as 8000-8080.
                        The default is all.
                      x-kubernetes-int-or-string: true
                      x-kubernetes-validations:
                      - message: the number is out of range
                        rule: type(self) in [string] || self >= 0 && self <= 65535
                    protocol:
                      anyOf:
                      - type: integer
                      - type: string
                      description: Protocol is TCP, UDP, SCTP, ICMP, ICMPv6, another
                        IP protocol such as VRRP, ESP or GRE, or a number. The default
                        is all.
                      x-kubernetes-int-or-string: true
                      x-kubernetes-validations:
                      - message: the number is out of range
                        rule: type(self) in [string] || self >= 0 && self <= 65535
                    securityGroup:
                      description: SecurityGroup makes that group's members the peer.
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
                      description: Family limits a rule without a cidr to one family.
                        The default is both.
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
                      description: ICMPType limits an ICMP rule to one message type.
                      format: int32
                      maximum: 255
                      minimum: 0
                      type: integer
                    portRange:
                      anyOf:
                      - type: integer
                      - type: string
                      description: PortRange is one port, or a range such as 8000-8080.
                        The default is all.
                      x-kubernetes-int-or-string: true
                      x-kubernetes-validations:
                      - message: the number is out of range
                        rule: type(self) in [string] || self >= 0 && self <= 65535
                    protocol:
                      anyOf:
                      - type: integer
                      - type: string
                      description: Protocol is TCP, UDP, SCTP, ICMP, ICMPv6, another
                        IP protocol such as VRRP, ESP or GRE, or a number. The default
                        is all.
                      x-kubernetes-int-or-string: true
                      x-kubernetes-validations:
                      - message: the number is out of range
                        rule: type(self) in [string] || self >= 0 && self <= 65535
                    securityGroup:
                      description: SecurityGroup makes that group's members the peer.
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
                  type: object
                maxItems: 10000
                type: array
              network:
                description: Network is the group's VPC (AWS). The default is that
                  of the ports that use it, or the stack's only Network.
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
              rules:
                description: Rules add to ingress and egress. They are keyed by name,
                  so that a Kustomize patch can change one.
                items:
                  description: NamedRule is a rule with a name, which the cloud never
                    sees.
                  properties:
                    cidr:
                      description: CIDR is the peer's range.
                      type: string
                    description:
                      description: Description is free text.
                      type: string
                    direction:
                      description: Direction is Ingress by default. Egress needs the
                        group's egress to be written, if only as [].
                      enum:
                      - Ingress
                      - Egress
                      type: string
                    family:
                      description: Family limits a rule without a cidr to one family.
                        The default is both.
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
                      description: ICMPType limits an ICMP rule to one message type.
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
                      description: PortRange is one port, or a range such as 8000-8080.
                        The default is all.
                      x-kubernetes-int-or-string: true
                      x-kubernetes-validations:
                      - message: the number is out of range
                        rule: type(self) in [string] || self >= 0 && self <= 65535
                    protocol:
                      anyOf:
                      - type: integer
                      - type: string
                      description: Protocol is TCP, UDP, SCTP, ICMP, ICMPv6, another
                        IP protocol such as VRRP, ESP or GRE, or a number. The default
                        is all.
                      x-kubernetes-int-or-string: true
                      x-kubernetes-validations:
                      - message: the number is out of range
                        rule: type(self) in [string] || self >= 0 && self <= 65535
                    securityGroup:
                      description: SecurityGroup makes that group's members the peer.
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
                maxItems: 10000
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              stack:
                description: Stack names the Stack. It may be left out when there
                  is only one.
                type: string
              tags:
                description: Tags are added to the resource (on AWS, key=value). Other
                  tags stay.
                items:
                  type: string
                type: array
            type: object
          status:
            description: Status is what every kind reports.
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
            type: object
        required:
        - metadata
        type: object
    served: true
    storage: true
    subresources:
      status: {}
