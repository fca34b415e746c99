# Takes the place of the chart's name in names and labels.
nameOverride: ""
# The whole name of each object, in place of RELEASE-CHART.
fullnameOverride: ""

# How many pods to run, unless autoscaling is enabled.
replicaCount: 1

image:
  repository: nginxinc/nginx-unprivileged
  # If empty, the appVersion in Chart.yaml.
  tag: ""
  pullPolicy: IfNotPresent
# Secrets with the logins of private registries, as in [{name: registry}].
imagePullSecrets: []

# The port that the container listens on.
containerPort: 8080

serviceAccount:
  # Whether the chart makes an account for its pods.
  create: true
  # If empty, the objects' name, or "default" where no account is made.
  name: ""
  # Whether the pods get a token for Kubernetes' API.
  automount: false
  annotations: {}

podAnnotations: {}
podLabels: {}

# These two meet the "restricted" Pod Security Standard.
podSecurityContext:
  runAsNonRoot: true
  seccompProfile:
    type: RuntimeDefault
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities:
    drop: [ALL]

service:
  type: ClusterIP
  port: 80

# Routes requests from outside through an ingress controller.
ingress:
  enabled: false
  # If empty, the cluster's default class.
  className: ""
  annotations: {}
  hosts:
    - host: app.example
      paths:
        - path: /
          pathType: Prefix
  # As in [{secretName: app-tls, hosts: [app.example]}].
  tls: []

# Routes requests from outside through a Gateway. The cluster must have the Gateway API.
httpRoute:
  enabled: false
  annotations: {}
  parentRefs:
    - name: gateway
  hostnames: []
  # Each rule may have matches and filters. Its backend is this chart's Service.
  rules:
    - matches:
        - path: {type: PathPrefix, value: /}

# Autoscaling measures use against these requests.
resources:
  requests:
    cpu: 50m
    memory: 64Mi

livenessProbe:
  httpGet: {path: /, port: http}
readinessProbe:
  httpGet: {path: /, port: http}

autoscaling:
  enabled: false
  minReplicas: 1
  maxReplicas: 10
  # The average use to aim for, as a share of the request. 0 switches that metric off.
  targetCPUUtilizationPercentage: 80
  targetMemoryUtilizationPercentage: 0

# Further volumes and their mounts. The container always has an empty /tmp to write to.
volumes: []
volumeMounts: []

nodeSelector: {}
tolerations: []
affinity: {}
