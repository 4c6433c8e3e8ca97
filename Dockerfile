# One image for the API, the workers and the `roost` command. See docs/operating.md.
ARG NODE_IMAGE=node:24-bookworm-slim

FROM ${NODE_IMAGE} AS build
RUN apt-get update -qq \
  && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends ca-certificates python3 python3-pip
WORKDIR /opt/roost
COPY package.json package-lock.json .npmrc ./
COPY scripts/*.mjs scripts/
RUN node scripts/install.mjs
COPY . .
RUN npm run build
# The programs record their own path, so they are installed where they will run.
ENV ROOST_CACHE_DIR=/opt/roost-programs
RUN node deploy/container/install-programs.mjs \
  && rm -rf /opt/roost-programs/downloads /opt/roost-programs/installer-*
# The image has its own Node, and Prisma's tools are needed only to build. A clone may be closed to other users.
RUN mkdir /package \
  && npm pack --loglevel=error --pack-destination /package \
  && tar -xzf /package/*.tgz -C / \
  && rm /package/*.tgz \
  && chmod -R a+rX /package \
  && npm prune --omit=dev --loglevel=error \
  && rm -rf node_modules/node-linux-* node_modules/.bin node_modules/prisma node_modules/@electric-sql \
    node_modules/@prisma/dev node_modules/@prisma/engines node_modules/@prisma/studio-core \
  && mv node_modules /package/

FROM ${NODE_IMAGE}
# Bots can run whatever is in /usr: add what yours need to this list.
RUN apt-get update -qq \
  && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
    ca-certificates chromium-headless-shell curl fonts-liberation libnss3-tools procps tini unzip \
  && rm -rf /var/lib/apt/lists/* /var/cache/apt/archives/*.deb \
  && install -d -o 1000 -g 1000 /data /secrets/roost /secrets/postgres /secrets/valkey /secrets/s3 \
  && ln -s /opt/roost/deploy/container/roost /usr/local/bin/roost
COPY --from=build /opt/roost-programs /opt/roost-programs
COPY --from=build /package /opt/roost

ENV NODE_ENV=production \
  HOME=/data \
  ROOST_CACHE_DIR=/opt/roost-programs \
  ROOST_DATA_DIR=/data \
  ROOST_HOST=0.0.0.0 \
  ROOST_WORKER_HOST=0.0.0.0 \
  ROOST_WORKER_PORT=4700
USER 1000:1000
WORKDIR /data
VOLUME /data
EXPOSE 4600 14600
HEALTHCHECK --interval=5s --timeout=10s --start-period=5m CMD ["roost", "health"]
ENTRYPOINT ["tini", "--", "roost"]
CMD ["api"]
