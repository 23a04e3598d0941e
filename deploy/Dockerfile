# From the repository's root: docker build --file deploy/Dockerfile --tag skillkeeper .

FROM rust:1.95-bookworm AS build
WORKDIR /source
COPY . .
RUN cargo install --locked --path . --root /opt/skillkeeper

FROM debian:bookworm-slim
RUN apt-get update \
    && apt-get install --yes --no-install-recommends \
        ca-certificates chromium-headless-shell curl fonts-liberation git libnss3-tools openssh-client tini tzdata \
    && rm -r /var/lib/apt/lists/* \
    && useradd --uid 1000 --create-home skillkeeper \
    && install --directory --owner skillkeeper /workspace
COPY --from=build /opt/skillkeeper/bin/skillkeeper /usr/local/bin/
# A container's default seccomp profile refuses Chromium the namespaces that its own sandbox needs.
ENV SKILLKEEPER_SANDBOX=off
USER 1000
WORKDIR /workspace
EXPOSE 7420
HEALTHCHECK CMD ["curl", "--fail", "--silent", "--noproxy", "*", "http://127.0.0.1:7420/healthz"]
ENTRYPOINT ["tini", "--", "skillkeeper"]
CMD ["serve"]
