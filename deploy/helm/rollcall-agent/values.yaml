# Any setting of `rollcall agent`, by its key in a settings file. The chart grants the rights that these need, so give
# clusterId, watchNodeAgents, klusterlet, workAgentId and hubServer here and never through env.
settings:
  # Required, except in the add-on: this cluster's name on the hub.
  cluster: ''
  # Required, here or as NATS_URL in env: the hub's NATS.
  natsUrl: ''

# Install this chart once, on an Open Cluster Management hub, which then puts the agent into each of these clusters.
addon:
  enabled: false
  clusterSets: [global]
  # A label selector, with matchLabels or matchExpressions.
  clusterSelector: {}

# With settings.klusterlet: that Klusterlet's spec.namespace, where the agent may read the Secret with the hub's URL.
klusterletNamespace: open-cluster-management-agent

# Each replica beats, and they run on different nodes where there are two. So a lost node is no silence.
replicas: 2
# How long a pod stays on a node that is not ready or unreachable before it is replaced. Kubernetes would wait 300.
lostNodeSeconds: 30
# Has a drain move one replica at a time. Helm lists the nodes, and leaves it out if there is only one. Where the chart
# is rendered without the cluster, as by Argo CD, set this to false for a single node.
disruptionBudget: true

resources:
  requests: { cpu: 10m, memory: 96Mi }
  limits: { memory: 256Mi }

# Runs `rollcall node-agent` on each node, and has the agent report those that go stale.
nodeAgent:
  enabled: false
  leaseDuration: 40s
  nodeSelector: {}
  tolerations: [{ operator: Exists }]
  resources:
    requests: { cpu: 5m, memory: 96Mi }
    limits: { memory: 256Mi }

# This needs the Prometheus operator.
monitoring:
  podMonitor: false
  # Labels by which your Prometheus selects it.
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
