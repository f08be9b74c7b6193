# Kindling with PostgreSQL and as many workers as you like. docs/deployment.md has the steps.
name: kindling

x-cluster-settings: &cluster-settings
  KINDLING_REDIS_URL: redis://default:${REDIS_PASSWORD:?Set it in .env}@redis:6379
  KINDLING_STORE_MEMORY: ${KINDLING_STORE_MEMORY:-1g}
  # These come from .env if it has them. They are named one by one, since it also has the database's password.
  KINDLING_APP_STORE_MEMORY:
  KINDLING_CONSOLES:
  KINDLING_CONSOLE_IDLE:
  KINDLING_DISK_LIMIT:
  KINDLING_DRIVERS:
  KINDLING_DRIVERS_PER_USER:
  KINDLING_DRIVER_MEMORY:
  KINDLING_FULL_TRACEBACK:
  KINDLING_HISTORY:
  KINDLING_LOG_LIMIT:
  KINDLING_NETWORK:
  KINDLING_NICENESS:
  KINDLING_PROCESS_LIMIT:
  KINDLING_READABLE:
  KINDLING_RUNNER_MEMORY:
  KINDLING_SLOT_LEASE:
  KINDLING_STORE_URL:
  KINDLING_TIME_LIMIT:
  KINDLING_TIME_SLICE:
  KINDLING_UPLOAD_LIMIT:
  KINDLING_USER_QUOTA:
  KINDLING_WRITABLE:

x-kindling: &kindling
  build: .
  init: true
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

# These hold the database's password and the secret key, and run no users' code.
x-trusted: &trusted
  <<: *kindling
  environment: &trusted-settings
    <<: *cluster-settings
    DATABASE_URL: postgres://kindling:${POSTGRES_PASSWORD:?Set it in .env}@postgres:5432/kindling
  networks: [database, cluster]
  volumes: ["state:/state", "data:/data"]
  depends_on:
    migrate: {condition: service_completed_successfully}
    redis: {condition: service_healthy}

# These run users' code. They have neither secret, and no route to the database.
x-untrusted: &untrusted
  <<: *kindling
  environment: *cluster-settings
  networks: [cluster]
  volumes: ["data:/data"]
  pids_limit: 2048
  stop_grace_period: 1m
  depends_on:
    redis: {condition: service_healthy}
    store-setup: {condition: service_completed_successfully, required: false}

x-often: &often {interval: 10s, timeout: 8s, retries: 3, start_period: 1m}

# A node of the Redis Cluster for blocks and shuffles. It keeps its place in the cluster in /data, and nothing else.
x-store-node: &store-node
  image: redis:8
  user: redis
  profiles: [store]
  restart: unless-stopped
  command: [redis-server, --requirepass, "${REDIS_PASSWORD}", --save, "", --maxmemory, "${REDIS_MEMORY:-2560mb}", --maxmemory-policy, noeviction,
            --cluster-enabled, "yes", --cluster-require-full-coverage, "no", --cluster-allow-reads-when-down, "yes"]
  environment:
    REDISCLI_AUTH: ${REDIS_PASSWORD}
  networks: [cluster]
  healthcheck: {<<: *often, test: [CMD-SHELL, "redis-cli ping | grep -q PONG"]}

services:
  migrate:
    <<: *trusted
    command: [manage, migrate]
    restart: "no"
    depends_on:
      postgres: {condition: service_healthy}

  web:
    <<: *trusted
    command: [web, --host, 0.0.0.0, --port, "4040", --public-url, "${KINDLING_PUBLIC_URL:-http://localhost:4040}"]
    environment:
      <<: *trusted-settings
      KINDLING_OIDC_CLIENT_ID:
      KINDLING_OIDC_CLIENT_SECRET:
      KINDLING_OIDC_DOMAIN:
      KINDLING_OIDC_ISSUER:
      KINDLING_OIDC_NAME:
      KINDLING_OIDC_NEW_PEOPLE:
      KINDLING_OIDC_SCOPE:
      KINDLING_OIDC_USERNAME_CLAIM:
      KINDLING_PUBLISHED_AT: ${KINDLING_LISTEN:-127.0.0.1:4040}
    ports: ["${KINDLING_LISTEN:-127.0.0.1:4040}:4040"]
    healthcheck:
      <<: *often
      test: [CMD, python, -c, "import urllib.request; urllib.request.urlopen('http://localhost:4040/healthz')"]

  dispatcher:
    <<: *trusted
    command: [manage, dispatch]
    healthcheck: {<<: *often, test: [CMD, kindling, health, dispatcher]}

  recorder:
    <<: *trusted
    command: [manage, record]
    healthcheck: {<<: *often, test: [CMD, kindling, health, recorder]}

  drivers:
    <<: *untrusted
    command: [worker, --slots, "0", --drivers]
    healthcheck: {<<: *often, test: [CMD, kindling, health, drivers]}

  worker:
    <<: *untrusted
    command: [worker, --slots, "1"]
    scale: 2
    healthcheck: {<<: *often, test: [CMD, kindling, health, slots]}

  postgres:
    image: postgres:17
    user: postgres
    restart: unless-stopped
    environment:
      POSTGRES_USER: kindling
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    networks: [database]
    volumes: ["database:/var/lib/postgresql/data"]
    healthcheck: {<<: *often, test: [CMD, pg_isready, -h, 127.0.0.1, -U, kindling]}

  redis:
    image: redis:8
    user: redis
    restart: unless-stopped
    # Keep its memory at twice KINDLING_STORE_MEMORY and 512 MB more.
    command: [redis-server, --requirepass, "${REDIS_PASSWORD}", --save, "", --maxmemory, "${REDIS_MEMORY:-2560mb}", --maxmemory-policy, noeviction]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD}
    networks: [cluster]
    healthcheck: {<<: *often, test: [CMD-SHELL, "redis-cli ping | grep -q PONG"]}

  store-1: *store-node
  store-2: *store-node
  store-3: *store-node

  # Joins the nodes into a cluster, unless they are one already.
  store-setup:
    <<: *store-node
    restart: "no"
    healthcheck: {disable: true}
    command:
      - sh
      - -c
      - >-
        redis-cli -h store-1 cluster info | grep -q cluster_slots_assigned:16384 ||
        redis-cli --cluster create store-1:6379 store-2:6379 store-3:6379 --cluster-yes
    depends_on:
      store-1: {condition: service_healthy}
      store-2: {condition: service_healthy}
      store-3: {condition: service_healthy}

networks:
  database: {internal: true}
  cluster: {}

volumes:
  data: {}
  database: {}
  state: {}
