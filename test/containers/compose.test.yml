# Added to docker-compose.yml by the tests.
services:
  api:
    environment: &settings
      ROOST_REGISTRY_URL: 'off'
  worker:
    environment: *settings

  # The tests' servers listen on the machine's loopback. This relays to them through Unix sockets.
  outside:
    image: ${ROOST_IMAGE}
    entrypoint: [tini, --, bash, -c]
    command:
      - for port in $$(ls /sockets); do /opt/roost-programs/agent-*/bin/socat TCP-LISTEN:$$port,fork,reuseaddr UNIX:/sockets/$$port & done; wait
    healthcheck: { test: [CMD, pgrep, socat], interval: 2s, start_period: 5m }
    volumes: ['${SOCKETS}:/sockets']
