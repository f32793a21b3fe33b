apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
components:
  - ../../../config/kustomize
resources:
  - shop.yaml
secretGenerator:
  - name: web
    files: [cloud-config.txt]
