apiVersion: berth.dev/v1alpha1
kind: Stack
metadata:
  name: shop-production
spec:
  openstack:
    cloud: prod
