ARG BASE=debian:12-slim

FROM ${BASE} AS build
WORKDIR /source
COPY scripts/install-packages scripts/packages.txt scripts/
RUN scripts/install-packages
COPY . .
RUN scripts/build dtn dtn-server && cpack --config build/CPackConfig.cmake

FROM ${BASE}
COPY --from=build /source/build/dtn_*.deb /tmp/
RUN apt-get update -qq \
 && DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends /tmp/dtn_*.deb \
 && apt-get clean && rm -rf /var/lib/apt/lists/* /tmp/dtn_*.deb \
 && useradd --uid 10001 --no-create-home --home-dir /data dtn \
 && install -d -o dtn -g dtn -m 700 /data
COPY --from=build /source/docker/entrypoint /usr/local/bin/dtn-entrypoint
USER 10001
# For `dtn` inside the container, too. The server writes the token on its first start.
ENV DTN_DATA_DIR=/data DTN_TOKEN_FILE=/data/token OPENBLAS_NUM_THREADS=1
VOLUME /data
EXPOSE 50051
HEALTHCHECK --interval=10s --timeout=10s --start-period=10s CMD ["dtn", "health"]
ENTRYPOINT ["dtn-entrypoint"]
