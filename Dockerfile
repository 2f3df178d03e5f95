FROM rust:1.95-bookworm AS build
WORKDIR /src
COPY . .
RUN cargo build --release --locked

FROM debian:bookworm-slim
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates git \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --user-group --create-home changegraph \
    && install --directory --owner changegraph --group changegraph --mode 0700 /var/lib/changegraph
COPY --from=build /src/target/release/changegraph /usr/local/bin/changegraph

USER changegraph
# Holds the key and the git mirrors. The image has no Postgres server: set DATABASE_URL.
ENV CHANGEGRAPH_DATA_DIR=/var/lib/changegraph
VOLUME /var/lib/changegraph
EXPOSE 8080
ENTRYPOINT ["changegraph"]
CMD ["serve", "--listen", "0.0.0.0:8080"]
