# The whole product on one host. Copy .env.example to .env first, and see docs/operations.md.
name: neutrality

x-service: &service
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  logging:
    driver: local  # rotates, unlike the default

x-environment: &environment
  NEUTRALITY_BROKERS: kafka:19092
  NEUTRALITY_DATA_DIR: /data
  NEUTRALITY_HOST: 0.0.0.0
  NEUTRALITY_PORT: 8350
  # Every agent gets all of .env but the secrets, and the settings that are invalid without them.
  # Each service below takes back those that it needs.
  GRAFANA_PASSWORD: ""
  NEUTRALITY_API_TOKEN: ""
  NEUTRALITY_EDITORS: ""
  NEUTRALITY_EMBEDDINGS_KEY: ""
  NEUTRALITY_NOTIFY: ""
  NEUTRALITY_ROUTES: ""
  NEUTRALITY_SHADOW_MODEL: ""
  NEUTRALITY_SHADOW_PROTOCOL: ""
  NEUTRALITY_SYNC_PASSWORD: ""
  NEUTRALITY_SYNC_TOKEN: ""
  NEUTRALITY_SYNC_USER: ""
  OPENAI_API_KEY: ""

x-agent: &agent
  <<: *service
  build: .  # the health check and the user are in the Dockerfile
  init: true
  env_file: .env
  environment: *environment
  stop_grace_period: 45s  # NEUTRALITY_DRAIN_SECONDS, the last commit, and leaving the group
  depends_on:
    kafka: {condition: service_healthy}
  networks:
    default:
      aliases: [neutrality-agents]  # one name for all workers, which Prometheus looks up

services:
  enrichment:
    <<: *agent
    command: [run, enrichment]

  rating:
    <<: *agent
    command: [run, rating]
    environment:
      <<: *environment
      OPENAI_API_KEY: ${OPENAI_API_KEY:-}
    volumes: ["replies:/data"]  # the workers share one cache

  scoring:
    <<: *agent
    command: [run, scoring]

  evaluation:
    <<: *agent
    command: [run, evaluation]
    environment:
      <<: *environment
      NEUTRALITY_API_TOKEN: ${NEUTRALITY_API_TOKEN:?set it in .env}
      NEUTRALITY_EDITORS: ${NEUTRALITY_EDITORS:-}
      NEUTRALITY_EMBEDDINGS_KEY: ${NEUTRALITY_EMBEDDINGS_KEY:-}
    ports: ["127.0.0.1:8350:8350"]
    volumes: ["store:/data"]

  alerting:
    <<: *agent
    command: [run, alerting]
    environment:
      <<: *environment
      NEUTRALITY_NOTIFY: ${NEUTRALITY_NOTIFY:-}
      NEUTRALITY_ROUTES: ${NEUTRALITY_ROUTES:-}

  shadow:
    <<: *agent
    profiles: [shadow]
    command: [run, shadow]
    environment:
      <<: *environment
      NEUTRALITY_SHADOW_MODEL: ${NEUTRALITY_SHADOW_MODEL:-}
      NEUTRALITY_SHADOW_PROTOCOL: ${NEUTRALITY_SHADOW_PROTOCOL:-}
      OPENAI_API_KEY: ${OPENAI_API_KEY:-}
    volumes: ["replies:/data"]

  sync:
    <<: *agent
    profiles: [sync]
    command: [run, sync]
    environment:
      <<: *environment
      NEUTRALITY_SYNC_PASSWORD: ${NEUTRALITY_SYNC_PASSWORD:-}
      NEUTRALITY_SYNC_TOKEN: ${NEUTRALITY_SYNC_TOKEN:-}
      NEUTRALITY_SYNC_USER: ${NEUTRALITY_SYNC_USER:-}
    volumes: ["sync:/data"]

  kafka:
    <<: *service
    image: apache/kafka:4.4.0
    # A new volume gets a new cluster id. With the image's fixed one, evaluation and sync would
    # take their saved positions for positions in the new, empty topics.
    command:
      - bash
      - -ec
      - |
        id=/var/lib/kafka/data/cluster-id
        [ -s $$id ] || head -c 16 /dev/urandom | base64 | tr +/ xy | tr -d = > $$id
        CLUSTER_ID=$$(cat $$id) exec /etc/kafka/docker/run
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: AGENTS://:19092,HOST://:9092,CONTROLLER://localhost:9093
      KAFKA_ADVERTISED_LISTENERS: AGENTS://kafka:19092,HOST://127.0.0.1:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: AGENTS:PLAINTEXT,HOST:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: AGENTS
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_LOG_DIRS: /var/lib/kafka/data/log
      KAFKA_LOG_FLUSH_INTERVAL_MS: 1000  # no replica covers for a power cut
      KAFKA_LOG_FLUSH_SCHEDULER_INTERVAL_MS: 1000
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"  # such a topic would drop records after a week
      KAFKA_OFFSETS_RETENTION_MINUTES: 5256000  # ten years: a long stop must not redo all work
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: 0
    ports: ["127.0.0.1:9092:9092"]
    volumes: ["kafka:/var/lib/kafka/data"]
    stop_grace_period: 60s
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-topics.sh, --bootstrap-server, "kafka:19092", --list]
      interval: 30s
      timeout: 20s
      start_period: 5m  # after a crash, Kafka checks its logs first

  prometheus:
    <<: *service
    image: prom/prometheus:v3.5.0
    command:
      - --config.file=/etc/prometheus/prometheus.yml
      - --storage.tsdb.path=/prometheus
      - --storage.tsdb.retention.time=180d
    ports: ["127.0.0.1:9090:9090"]
    volumes:
      - ./deploy/prometheus:/etc/prometheus:ro
      - prometheus:/prometheus
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:9090/-/ready"]
      interval: 15s
      start_period: 2m

  grafana:
    <<: *service
    image: grafana/grafana:12.3.1
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?set it in .env}
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/provisioning/dashboards/neutrality.json
      GF_ANALYTICS_REPORTING_ENABLED: "false"
    depends_on: [prometheus]
    ports: ["127.0.0.1:3000:3000"]
    volumes:
      - ./deploy/grafana/datasources:/etc/grafana/provisioning/datasources:ro
      - ./deploy/grafana/dashboards:/etc/grafana/provisioning/dashboards:ro
      - grafana:/var/lib/grafana
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:3000/api/health"]
      interval: 15s
      start_period: 2m

volumes:
  grafana:
  kafka:
  prometheus:
  replies:
  store:
  sync:
