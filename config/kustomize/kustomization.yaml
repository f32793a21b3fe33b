# Name this folder under "components" in a base, so that its overlays patch Berth's kinds as they do a Deployment.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
openapi:
  path: openapi.json
configurations:
  - references.yaml
