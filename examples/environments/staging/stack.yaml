apiVersion: berth.dev/v1alpha1
kind: Stack
metadata:
  name: shop-staging
spec:
  openstack:
    cloud: dev
