# The demo beside a Postgres container: `docker compose up --build`, then http://127.0.0.1:8080
name: changegraph

services:
  changegraph:
    build: .
    command: ["demo", "--listen", "0.0.0.0:8080"]
    # Reaps the helpers that git leaves behind.
    init: true
    environment:
      DATABASE_URL: postgres://changegraph:${POSTGRES_PASSWORD:-changegraph}@postgres:5432/changegraph
    ports:
      # The demo answers without a token, so only this machine may reach it.
      - "127.0.0.1:8080:8080"
    volumes:
      # Holds the key to the secrets in the database: keep or delete both volumes together.
      - data:/var/lib/changegraph
    depends_on:
      postgres:
        condition: service_healthy

  postgres:
    image: postgres:18
    environment:
      POSTGRES_USER: changegraph
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-changegraph}
      POSTGRES_DB: changegraph
    volumes:
      - database:/var/lib/postgresql
    healthcheck:
      # Over TCP, because the image's temporary first-run server already answers on the socket.
      test: ["CMD", "pg_isready", "--host=127.0.0.1", "--username=changegraph"]
      interval: 2s
      timeout: 3s
      retries: 30

volumes:
  data:
  database:
