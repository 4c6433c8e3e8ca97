# `docker compose up --wait`, then `docker compose logs api` for the set-up link. Settings go in `.env`.
# See docs/operating.md.
name: roost

x-confined: &confined
  restart: unless-stopped
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: [no-new-privileges:true]
  logging: { driver: json-file, options: { max-size: 20m, max-file: '5' } }

x-roost: &roost
  <<: *confined
  image: ${ROOST_IMAGE:-roost:local}
  pull_policy: ${ROOST_PULL_POLICY:-never}
  env_file: [{ path: .env, required: false }]
  environment: &settings
    ROOST_PUBLIC_URL: ${ROOST_PUBLIC_URL:-${ROOST_DOMAIN:+https://}${ROOST_DOMAIN:-}}
    ROOST_TRUSTED_PROXIES: ${ROOST_TRUSTED_PROXIES:-${ROOST_DOMAIN:+uniquelocal}}
    ROOST_SSH_PORT: ${ROOST_SSH_PORT:-14600}
    ROOST_S3_URL: ${ROOST_S3_URL:-http://s3:8333}
    ROOST_S3_BUCKET: ${ROOST_S3_BUCKET:-roost}
    ROOST_DRAIN_SECONDS: ${ROOST_DRAIN_SECONDS:-60}
  volumes: [roost-secrets:/secrets/roost:ro]
  networks: [default, stores]
  depends_on:
    postgres: { condition: service_healthy }
    valkey: { condition: service_healthy }
    bucket: { condition: service_completed_successfully }

x-store: &store
  <<: *confined
  networks: [stores]
  depends_on:
    secrets: { condition: service_completed_successfully }

x-check: &check
  interval: 5s
  timeout: 10s
  start_period: 5m

services:
  api:
    <<: *roost
    command: [api]
    ports:
      - ${ROOST_BIND:-127.0.0.1}:${ROOST_PORT:-4600}:${ROOST_PORT:-4600}
      - ${ROOST_SSH_BIND:-127.0.0.1}:${ROOST_SSH_PORT:-14600}:${ROOST_SSH_PORT:-14600}

  # Each worker gets a volume of its own for /data, which holds its identity and its cache of homes.
  worker:
    <<: *roost
    command: [worker]
    stop_grace_period: 2m
    # A sandbox makes namespaces and mounts its own /proc, which Docker's usual profiles forbid.
    security_opt:
      - no-new-privileges:true
      - seccomp=./deploy/helm/roost/seccomp.json
      - systempaths=unconfined
      - apparmor=unconfined

  # `docker compose run --rm admin COMMAND` is `roost admin COMMAND`. It starts only the stores.
  admin:
    <<: *roost
    profiles: [admin]
    entrypoint: [tini, --, roost, admin]
    command: [--help]
    restart: 'no'
    healthcheck: { disable: true }
    # Its output may be a whole backup.
    logging: { driver: none }
    environment:
      <<: *settings
      ROOST_BACKUP_PASSPHRASE: ${ROOST_BACKUP_PASSPHRASE:-}
    # Unlike the API and the workers, it may replace the master key.
    volumes: [roost-secrets:/secrets/roost]

  # This service builds the image that the others use.
  secrets:
    <<: *confined
    image: ${ROOST_IMAGE:-roost:local}
    pull_policy: ${ROOST_PULL_POLICY:-never}
    build:
      context: .
      args: { NODE_IMAGE: '${NODE_IMAGE:-node:24-bookworm-slim}' }
    command: [make-secrets]
    restart: 'no'
    healthcheck: { disable: true }
    network_mode: none
    volumes:
      - roost-secrets:/secrets/roost
      - postgres-secrets:/secrets/postgres
      - valkey-secrets:/secrets/valkey
      - s3-secrets:/secrets/s3
      # A new volume takes the owner of the folder where it is first mounted.
      - s3:/data

  bucket:
    <<: *roost
    command: [make-bucket]
    restart: 'no'
    healthcheck: { disable: true }
    depends_on:
      s3: { condition: service_healthy }

  postgres:
    <<: *store
    image: ${POSTGRES_IMAGE:-postgres:18}
    user: postgres
    command: [postgres, -c, max_connections=300]
    environment:
      POSTGRES_PASSWORD_FILE: /docker-entrypoint-initdb.d/admin-password
      POSTGRES_INITDB_ARGS: --encoding=UTF8 --locale-provider=builtin --builtin-locale=C.UTF-8
    shm_size: 256m
    stop_signal: SIGINT
    stop_grace_period: 1m
    tmpfs: [/tmp, '/var/run/postgresql:mode=1777']
    volumes:
      - postgres:/var/lib/postgresql
      - postgres-secrets:/docker-entrypoint-initdb.d:ro,nocopy
    healthcheck:
      <<: *check
      test: [CMD, pg_isready, --host=127.0.0.1, --username=roost]

  # Nothing is saved: Postgres is the record, and Roost refills the queues from it.
  valkey:
    <<: *store
    image: ${VALKEY_IMAGE:-valkey/valkey:9}
    user: 999:999
    entrypoint: [sh, -ec]
    command:
      - |
        echo "requirepass $$(cat /secrets/password)" >/tmp/valkey.conf
        exec valkey-server /tmp/valkey.conf --save '' --maxmemory-policy noeviction
    volumes: [valkey-secrets:/secrets:ro]
    healthcheck:
      <<: *check
      test: [CMD-SHELL, 'REDISCLI_AUTH=$$(cat /secrets/password) valkey-cli ping | grep PONG']

  # SeaweedFS's inner servers ask for no credential, so only its S3 gateway listens on the network.
  s3:
    <<: *store
    image: ${S3_IMAGE:-chrislusf/seaweedfs:4.18}
    user: 1000:1000
    entrypoint: [weed, server]
    command:
      - -dir=/data
      - -ip=127.0.0.1
      - -ip.bind=127.0.0.1
      - -master.peers=none
      - -master.telemetry=false
      - -master.volumeSizeLimitMB=1024
      - -volume.max=0
      - -volume.preStopSeconds=0
      - -s3
      - -s3.ip.bind=0.0.0.0
      - -s3.port.iceberg=0
      - -s3.config=/secrets/identities.json
    volumes: ['s3:/data:nocopy', s3-secrets:/secrets:ro]
    healthcheck:
      <<: *check
      test: [CMD, wget, -q, -O, /dev/null, 'http://127.0.0.1:8333/status']

  # Automatic HTTPS: put ROOST_DOMAIN and COMPOSE_PROFILES=https in `.env`.
  https:
    <<: *confined
    profiles: [https]
    image: ${CADDY_IMAGE:-caddy:2}
    # The image's program asks for a capability that Docker's networks do not need. A copy of it asks for none.
    entrypoint: [sh, -ec]
    command:
      - |
        cat "$$(command -v caddy)" >/tmp/caddy && chmod +x /tmp/caddy
        exec /tmp/caddy reverse-proxy --from "$${ROOST_DOMAIN:?Set it in .env}" --to api:${ROOST_PORT:-4600}
    environment: { ROOST_DOMAIN: '${ROOST_DOMAIN:-}', XDG_DATA_HOME: /data, XDG_CONFIG_HOME: /tmp }
    tmpfs: ['/tmp:exec']
    ports: ['${ROOST_HTTP_ADDRESS:-80}:80', '${ROOST_HTTPS_ADDRESS:-443}:443']
    volumes: [certificates:/data]

networks:
  stores: { internal: true }

volumes:
  postgres:
  s3:
  certificates:
  roost-secrets:
  postgres-secrets:
  valkey-secrets:
  s3-secrets:
