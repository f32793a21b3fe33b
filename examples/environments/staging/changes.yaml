# Each server gets a public address, to log in to.
apiVersion: berth.dev/v1alpha1
kind: ServerSet
metadata:
  name: web
spec:
  template:
    ports:
      - {name: front, publicIP: {}}
