# The image that you built from the Dockerfile and pushed, with its tag.
image: ''
imagePullSecrets: []

# The address that people use, such as https://roost.example.com.
publicUrl: ''

# A Secret with ROOST_DATABASE_URL, ROOST_VALKEY_URL, ROOST_MASTER_KEY and any other secret setting.
secretName: roost

# Settings that are not secret. ROOST_S3_BUCKET is required, because workers share snapshots through it.
settings: {}

serviceAccount:
  # For example, the role through which the pods reach S3.
  annotations: {}

api:
  replicas: 2
  resources:
    requests: { cpu: 250m, memory: 512Mi }
    limits: { memory: 1Gi }

ssh:
  # LoadBalancer opens bots' shells to their owners. Then set ROOST_SSH_ADDRESS too.
  serviceType: ClusterIP

ingress:
  enabled: false
  className: ''
  annotations: {}
  tlsSecretName: ''

worker:
  # Without autoscaling.
  replicas: 2
  # How long a stopping worker lets runs finish.
  drainSeconds: 300
  # Its cache of homes.
  diskSize: 50Gi
  resources:
    requests: { cpu: '1', memory: 4Gi }
    limits: { memory: 4Gi }
  # This chart's seccomp.json, at this path below the kubelet's seccomp folder on each node.
  seccompProfile: { type: Localhost, localhostProfile: roost.json }
  # For example gVisor's or Kata's, to host strangers.
  runtimeClassName: ''
  nodeSelector: {}
  tolerations: []

autoscaling:
  # Needs an adapter that serves max(roost_runs_waiting) as the external metric of that name.
  enabled: false
  minReplicas: 2
  maxReplicas: 20
  waitingRunsPerWorker: 2
  # A busy worker has no queue until it is full, so this keeps busy workers from being removed.
  cpuPercent: 70

networkPolicy:
  enabled: true
  # Who may reach the workspace and SSH, as NetworkPolicy peers. Empty means anyone.
  clients: []
  # Who may read metrics.
  monitoring:
    - namespaceSelector:
        matchLabels: { kubernetes.io/metadata.name: monitoring }
  # Egress rules for what Roost needs at private addresses. Narrow these to your Postgres and Valkey,
  # and add your S3 store, proxy and ROOST_PRIVATE_HOSTS.
  privateEgress:
    - ports: [{ port: 5432 }, { port: 6379 }]
