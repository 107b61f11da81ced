# The whole stack on one machine, for trying rollcall: `docker compose up --build`.
# Nothing here is secured, so every port is published on loopback only. docs/install.md says how far it was checked.
name: rollcall

x-rollcall: &rollcall
  build: .
  read_only: true
  restart: unless-stopped
  volumes: ['access:/access:ro']
  environment:
    KUBECONFIG: /access/kubeconfig
    NATS_URL: nats://nats:4222
    TEMPORAL_ADDRESS: temporal:7233

x-script: &script
  build: .
  entrypoint: [node]
  user: root
  volumes: ['access:/access', './deploy/compose:/app/deploy/compose:ro']

services:
  hub:
    <<: *rollcall
    command: [hub, '--listen=:8080', '--temporal-ui-url=http://localhost:8233']
    ports: ['127.0.0.1:8080:8080']
    depends_on:
      nats: { condition: service_started }
      register: { condition: service_completed_successfully }
      temporal-namespace: { condition: service_completed_successfully }

  # One member cluster, `demo`. It probes the hub's API server, having none of its own.
  agent:
    <<: *rollcall
    command: [agent, --cluster=demo, '--listen=:8080']
    depends_on:
      hub: { condition: service_started }

  nats:
    image: nats:2.14-alpine
    command: [--jetstream, --store_dir=/data]
    # cli/embedded/tuning.ts gives the reasons for these, and for Temporal's.
    environment: { GOMAXPROCS: '1', GOGC: '300' }
    restart: unless-stopped
    ports: ['127.0.0.1:4222:4222']
    volumes: ['nats:/data']

  postgres:
    image: postgres:16
    restart: unless-stopped
    environment: { POSTGRES_USER: temporal, POSTGRES_PASSWORD: &password not-a-secret }
    volumes: ['postgres:/var/lib/postgresql/data']
    healthcheck:
      # Over TCP, which the server that only initialises the database does not answer.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=temporal]
      interval: 2s
      retries: 60

  temporal-schema:
    image: &temporal-tools temporalio/admin-tools:1.31.0
    entrypoint: [sh, /compose/temporal-schema.sh]
    environment: { SQL_PASSWORD: *password }
    volumes: ['./deploy/compose:/compose:ro']
    depends_on:
      postgres: { condition: service_healthy }

  temporal:
    image: temporalio/server:1.31.0
    restart: unless-stopped
    environment:
      BIND_ON_IP: 0.0.0.0
      DB: postgres12
      DB_PORT: 5432
      DYNAMIC_CONFIG_FILE_PATH: /compose/temporal-dynamic.yaml
      GOGC: '300'
      POSTGRES_PWD: *password
      POSTGRES_SEEDS: postgres
      POSTGRES_USER: temporal
    ports: ['127.0.0.1:7233:7233']
    volumes: ['./deploy/compose:/compose:ro']
    depends_on:
      temporal-schema: { condition: service_completed_successfully }

  temporal-namespace:
    image: *temporal-tools
    entrypoint: [sh, /compose/temporal-namespace.sh]
    environment: { TEMPORAL_ADDRESS: 'temporal:7233' }
    volumes: ['./deploy/compose:/compose:ro']
    depends_on: [temporal]

  temporal-ui:
    image: temporalio/ui:2.49.1
    restart: unless-stopped
    environment: { TEMPORAL_ADDRESS: 'temporal:7233' }
    ports: ['127.0.0.1:8233:8080']
    depends_on: [temporal]

  access:
    <<: *script
    command: [deploy/compose/access.js, /access]

  etcd:
    image: registry.k8s.io/etcd:3.6.4-0
    command:
      [etcd, --data-dir=/data, '--listen-client-urls=http://0.0.0.0:2379', '--advertise-client-urls=http://etcd:2379']
    restart: unless-stopped
    volumes: ['etcd:/data']

  # The certificate that an API server makes for itself is good for this name.
  kubernetes:
    image: registry.k8s.io/kube-apiserver:v1.34.1
    command:
      - kube-apiserver
      - --etcd-servers=http://etcd:2379
      - --endpoint-reconciler-type=none
      - --cert-dir=/access/certs
      - --token-auth-file=/access/tokens.csv
      - --authorization-mode=RBAC
      - --service-account-key-file=/access/service-account.key
      - --service-account-signing-key-file=/access/service-account.key
      - --service-account-issuer=https://kubernetes.default.svc
      - --service-cluster-ip-range=10.0.0.0/24
    restart: unless-stopped
    volumes: ['access:/access']
    depends_on:
      access: { condition: service_completed_successfully }
      etcd: { condition: service_started }

  register:
    <<: *script
    command: [deploy/compose/register.js, /access/kubeconfig]
    depends_on: [kubernetes]

  controller-manager:
    image: registry.k8s.io/kube-controller-manager:v1.34.1
    command:
      - kube-controller-manager
      - --kubeconfig=/access/kubeconfig
      - --controllers=namespace-controller,garbage-collector-controller
      - --leader-elect=false
      - --secure-port=0
    restart: unless-stopped
    volumes: ['access:/access:ro']
    depends_on:
      register: { condition: service_completed_successfully }

  # Only on demand: `docker compose run --rm kubectl get clusters`.
  kubectl:
    image: registry.k8s.io/kubectl:v1.34.1
    profiles: [tools]
    environment: { KUBECONFIG: /access/kubeconfig }
    volumes: ['access:/access:ro']

  prometheus:
    image: prom/prometheus:v3.5.0
    restart: unless-stopped
    ports: ['127.0.0.1:9090:9090']
    volumes:
      - ./deploy/compose/prometheus.yml:/etc/prometheus/prometheus.yml:ro
      - ./deploy/monitoring:/etc/monitoring:ro
      - prometheus:/prometheus

volumes:
  access:
  etcd:
  nats:
  postgres:
  prometheus:
