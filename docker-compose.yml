# docker-compose up                                      a demo on simulated traffic
# WATCHNEXT_NAMESPACE=mysite docker-compose up           your own site: its own volumes, no simulated traffic
# docker-compose --profile gpu up --scale trainer=0      train on an NVIDIA GPU
name: watchnext-${WATCHNEXT_NAMESPACE:-demo}

x-settings: &settings
  WATCHNEXT_NAMESPACE: ${WATCHNEXT_NAMESPACE:-demo}
  WATCHNEXT_DATA: /data/${WATCHNEXT_NAMESPACE:-demo}
  WATCHNEXT_KAFKA: kafka:9092
  WATCHNEXT_REDIS: redis://redis:6379
  WATCHNEXT_API_KEY_FILE: /key/api-key
  WATCHNEXT_URL: http://api:8000
  WATCHNEXT_INGEST_URL: http://ingest:8000
  WATCHNEXT_HOST: 0.0.0.0

x-serving: &serving
  build: { context: ., target: serving }
  environment: *settings
  init: true

x-health: &health
  test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/readyz')"]
  interval: 5s
  timeout: 10s
  start_period: 3m

x-service: &service
  <<: *serving
  restart: unless-stopped
  healthcheck: *health
  depends_on:
    key: { condition: service_completed_successfully }
    kafka: { condition: service_healthy }
    redis: { condition: service_healthy }

x-trainer: &trainer
  <<: *service
  build: { context: ., target: trainer }
  command: [watchnext, trainer, --port, "8000"]
  volumes: ["data:/data"]

services:
  kafka:
    image: apache/kafka:4.4.0
    restart: unless-stopped
    environment:
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_NODE_ID: "1"
      KAFKA_LISTENERS: PLAINTEXT://:9092,CONTROLLER://127.0.0.1:9093
      KAFKA_ADVERTISED_LISTENERS: PLAINTEXT://kafka:9092
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@127.0.0.1:9093
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: "1"
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: "0"
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_LOG_DIRS: /var/lib/kafka/data
    volumes: ["kafka:/var/lib/kafka/data"]
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-broker-api-versions.sh, --bootstrap-server, "kafka:9092"]
      interval: 15s
      timeout: 20s
      start_period: 2m

  redis:
    image: redis:8
    user: redis
    restart: unless-stopped
    command: [redis-server, --save, "60 1", --maxmemory-policy, noeviction]
    volumes: ["redis:/data"]
    healthcheck:
      test: [CMD-SHELL, "redis-cli ping | grep -q PONG"]
      interval: 5s
      start_period: 2m

  key:
    <<: *serving
    command: [python, -m, watchnext_cli.key]
    volumes: ["key:/key"]

  ingest:
    <<: *service
    command: [watchnext, ingest, --port, "8000"]
    ports: ["127.0.0.1:${INGEST_PORT:-8001}:8000"]
    volumes: ["key:/key:ro"]

  processor:
    <<: *service
    command: [watchnext, processor, --port, "8000"]
    volumes: ["data:/data"]

  trainer: *trainer

  trainer-gpu:
    <<: *trainer
    profiles: [gpu]
    build: { context: ., target: trainer, args: { TORCH_OPTIONS: "" } }
    environment: { <<: *settings, WATCHNEXT_DEVICE: cuda }
    deploy:
      resources:
        reservations:
          devices: [{ driver: nvidia, count: 1, capabilities: [gpu] }]

  api:
    <<: *service
    command: [watchnext, api, --port, "8000"]
    ports: ["127.0.0.1:${API_PORT:-8000}:8000"]
    volumes: ["data:/data", "key:/key:ro"]

  welcome:
    <<: *serving
    command:
      - echo
      - |
        watchnext is ready.
          Console and API:  http://127.0.0.1:${API_PORT:-8000}
          Ingest:           http://127.0.0.1:${INGEST_PORT:-8001}
          The key:          docker-compose -p ${COMPOSE_PROJECT_NAME} exec api cat /key/api-key
    depends_on:
      ingest: { condition: service_healthy }
      api: { condition: service_healthy }

  # It sends only to the namespace `demo`. In any other it says so and exits.
  traffic:
    <<: *serving
    command: [watchnext, traffic]
    restart: on-failure
    volumes: ["key:/key:ro"]
    depends_on:
      welcome: { condition: service_completed_successfully }

volumes:
  kafka:
  redis:
  data:
  key:
