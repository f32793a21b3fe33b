# The fields that name a Secret, so that they follow the name that secretGenerator gives it.
nameReference:
  - kind: Secret
    version: v1
    fieldSpecs:
      - {group: berth.dev, kind: Stack, path: spec/credentialsRef/name}
      - {group: berth.dev, kind: Server, path: spec/userData/secretRef/name}
      - {group: berth.dev, kind: ServerSet, path: spec/template/userData/secretRef/name}
