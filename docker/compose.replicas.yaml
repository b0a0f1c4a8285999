# Two replicas on PostgreSQL, behind HAProxy. They share a volume for their tokens alone.
x-service: &service
  restart: unless-stopped
  logging: {driver: local} # The default driver never rotates.

x-replica: &replica
  <<: *service
  build:
    context: ..
    dockerfile: docker/Dockerfile
  # For HAProxy's health check. The port is not published.
  command: [--metrics, "0.0.0.0:9090", --metrics-token-file, /data/metrics-token]
  environment:
    DTN_STORE: postgresql://dtn@postgres/dtn
    PGPASSWORD: &password ${DTN_DB_PASSWORD:?put a password for the database in docker/.env}
  volumes: ["token:/data"]
  depends_on:
    postgres: {condition: service_healthy}
  stop_grace_period: 30s
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  dtn-1: *replica
  dtn-2: *replica

  postgres:
    <<: *service
    image: postgres:15
    environment:
      POSTGRES_USER: dtn
      POSTGRES_PASSWORD: *password
    volumes: ["database:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, dtn]
      interval: 5s
      start_period: 30s

  haproxy:
    <<: *service
    image: haproxy:2.6
    environment:
      DTN_LISTEN: ":50051"
      DTN_REPLICA_1: dtn-1:50051
      DTN_REPLICA_2: dtn-2:50051
      DTN_HEALTH_PORT_1: "9090"
      DTN_HEALTH_PORT_2: "9090"
    volumes: ["./haproxy.cfg:/usr/local/etc/haproxy/haproxy.cfg:ro"]
    ports: ["127.0.0.1:50051:50051"]
    depends_on:
      dtn-1: {condition: service_healthy}
      dtn-2: {condition: service_healthy}

volumes:
  token: {name: dtn-replicas_token}
  database: {name: dtn-replicas_database}
