# See docs/guides/deploying.md. WORKSPACE=/path/to/yours docker compose --file deploy/compose.yaml up --detach
name: skillkeeper
services:
  skillkeeper:
    build: {context: .., dockerfile: deploy/Dockerfile}
    command: [serve, --listen, "0.0.0.0:7420"]
    # The workspace's owner.
    user: ${OWNER:-1000:1000}
    environment:
      HOME: /tmp
      TZ: ${TZ:-UTC}
    volumes: ["${WORKSPACE:?name the folder of your workspace}:/workspace"]
    ports: ["127.0.0.1:7420:7420"]
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    stop_grace_period: 20s
    restart: unless-stopped
    depends_on: [mailpit]

  # It keeps what is sent to smtp://mailpit:1025, and shows it at http://127.0.0.1:8025.
  mailpit:
    image: axllent/mailpit:v1.27
    environment:
      MP_DATABASE: /data/mail.db
    volumes: ["mail:/data"]
    ports: ["127.0.0.1:8025:8025"]
    restart: unless-stopped

volumes:
  mail:
