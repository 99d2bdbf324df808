# From the repository's root: docker build -f deploy/Dockerfile -t krustomize-controller:0.1.0 .
FROM rust:1.95-slim-trixie AS build
WORKDIR /src
COPY Cargo.toml Cargo.lock ./
COPY crates crates
RUN cargo build --release --locked -p krustomize-controller

FROM debian:trixie-slim
# git and ssh fetch remote bases, and tini reaps the helpers that they leave behind.
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates git openssh-client tini \
    && rm -rf /var/lib/apt/lists/*
COPY --from=build /src/target/release/krustomize-controller /usr/local/bin/
# A number, since Flux's Deployment sets runAsNonRoot.
USER 65534:65534
ENTRYPOINT ["tini", "--", "krustomize-controller"]
