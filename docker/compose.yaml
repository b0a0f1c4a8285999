# One server, with its store and its token in a volume.
services:
  dtn:
    build:
      context: ..
      dockerfile: docker/Dockerfile
    ports: ["127.0.0.1:50051:50051"]
    volumes: ["data:/data"]
    restart: unless-stopped
    stop_grace_period: 30s
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    logging: {driver: local} # The default driver never rotates.

volumes:
  data: {name: dtn_data}
