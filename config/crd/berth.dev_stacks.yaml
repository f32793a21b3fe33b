---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  name: stacks.berth.dev
spec:
  group: berth.dev
  names:
    categories:
    - berth
    kind: Stack
    listKind: StackList
    plural: stacks
    singular: stack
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
        description: Stack is the unit of ownership, and says which cloud its objects
          live in.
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
            description: StackSpec sets exactly one of openstack and aws.
            properties:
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
              settleTime:
                description: SettleTime is how long a write may take to show in the
                  cloud. The default is 10s.
                pattern: ^([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h)){1,4}$
                type: string
            type: object
            x-kubernetes-validations:
            - message: set exactly one of openstack and aws
              rule: has(self.openstack) != has(self.aws)
            - message: a stack cannot move to another cloud
              rule: has(self.aws) == has(oldSelf.aws)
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
