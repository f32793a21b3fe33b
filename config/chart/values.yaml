# The controller's image. The default is the IMAGE that the chart was made with.
image: ""
imagePullSecrets: []
# Further flags, such as --service-secret=berth-system/cloud.
args: []
replicas: 1
# Merged over the requests of config/manager.
resources: {}
nodeSelector: {}
tolerations: []
# For a cloud identity, such as eks.amazonaws.com/role-arn.
serviceAccountAnnotations: {}
