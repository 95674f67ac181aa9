# First put a password in .env:  echo "POSTGRES_PASSWORD=$(openssl rand -hex 24)" >> .env
name: topolens

x-app: &app
  build: .
  init: true
  restart: unless-stopped
  environment:
    TOPOLENS_DATABASE_URL: postgresql://topolens@postgres/topolens
    PGPASSWORD: &password "${POSTGRES_PASSWORD:?Put POSTGRES_PASSWORD in .env, as docs/deployment.md shows}"
    TOPOLENS_REDIS_URL: redis://redis:6379/0
    TOPOLENS_PUBLIC_URL: ${TOPOLENS_PUBLIC_URL:-http://127.0.0.1:${TOPOLENS_PORT:-8050}}
    TOPOLENS_EXAMPLE:
    TOPOLENS_MAX_EMBEDDING_GB:
    TOPOLENS_LLM_MODEL:
    TOPOLENS_LLM_BASE_URL:
    TOPOLENS_LLM_TIMEOUT:
    TOPOLENS_LLM_THINKING_TOKENS:
    OPENAI_API_KEY:
  volumes:
    - data:/data
    - models:/models
  depends_on:
    postgres: { condition: service_healthy }
    redis: { condition: service_healthy }

services:
  web:
    <<: *app
    command: [serve, --host, 0.0.0.0, --no-browser]
    ports:
      - ${TOPOLENS_BIND:-127.0.0.1}:${TOPOLENS_PORT:-8050}:8050
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as web; web.urlopen('http://127.0.0.1:8050/health')"]
      interval: 15s
      start_period: 60s

  worker:
    <<: *app
    command: [worker]
    cpu_shares: 100  # pages come first
    healthcheck:
      test: [CMD, topolens, worker, --check]
      interval: 60s
      timeout: 20s
      start_period: 60s

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: topolens
      POSTGRES_PASSWORD: *password
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, topolens]
      interval: 5s
      retries: 12

  redis:
    image: redis:7
    restart: unless-stopped
    command: [redis-server, --save, ""] # it holds nothing that the database cannot restore
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s

volumes:
  data:
  models:
  postgres:
