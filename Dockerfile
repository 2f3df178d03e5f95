FROM rust:1.95-bookworm AS build
WORKDIR /src
COPY . .
RUN cargo build --release --locked

FROM debian:bookworm-slim
# Debian drops a version once it has a fix for it, so a pin would break the build.
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates git openssh-client \
    && rm -rf /var/lib/apt/lists/* \
    && groupadd --gid 10001 changegraph \
    && useradd --uid 10001 --gid 10001 --create-home changegraph \
    && install --directory --owner changegraph --group changegraph --mode 0700 /var/lib/changegraph
COPY --from=build /src/target/release/changegraph /usr/local/bin/changegraph

# By number, so that Kubernetes can tell that it is not root.
USER 10001:10001
# Holds the key and the git mirrors. The image has no Postgres server: set DATABASE_URL.
ENV CHANGEGRAPH_DATA_DIR=/var/lib/changegraph
VOLUME /var/lib/changegraph
EXPOSE 8080
HEALTHCHECK --interval=10s --timeout=10s --start-period=60s CMD ["changegraph", "health"]
ENTRYPOINT ["changegraph"]
CMD ["serve", "--listen", "0.0.0.0:8080"]
