# Any setting of `rollcall hub`, by its key in a settings file. The chart grants the rights that these need, so give
# platform, mode, mirrorLeases, manageLifecycle, guard, argocdNamespace, publishClusterProfiles and
# witnessSecretNamespaces here and never through env.
settings:
  platform: native
  natsUrl: nats://nats:4222
  temporalAddress: temporal-frontend:7233
  temporalNamespace: default

# For trials and small fleets: one pod that runs its own NATS and Temporal, with their data on a volume. The settings
# for NATS and Temporal, and replicas, are then not used.
embedded:
  enabled: false
  storage: 10Gi
  # The cluster's default class if empty.
  storageClassName: ''

replicas: 2
resources:
  requests: { cpu: 250m, memory: 512Mi }
  limits: { memory: 2Gi }

# Install the Cluster CRD on the native platform. It stays when the release is removed.
installCrd: true

# These need the Prometheus operator.
monitoring:
  serviceMonitor: false
  alerts: false
  # Labels by which your Prometheus selects them.
  labels: {}

image:
  # Required. No image is published: build the Dockerfile and push it to a registry of your own.
  repository: ''
  # The chart's appVersion by default. Quote a tag with a dot, or YAML reads 1.10 as 1.1.
  tag: ''
  pullPolicy: IfNotPresent
  pullSecrets: []

# Names of Secrets. Each is mounted at /etc/rollcall/secrets/<name>/, for settings that name a file.
secrets: []
# Variables for the container, for a setting whose value is itself a secret.
env: []

# Where probes and metrics are served. Use '[::]' on an IPv6 cluster.
listenHost: 0.0.0.0
port: 8080
# Set to null where the cluster assigns its own, as OpenShift does.
userId: 1000
podAnnotations: {}
podLabels: {}
priorityClassName: ''
nodeSelector: {}
tolerations: []
