ARG BASE
FROM ${BASE}
ARG PREFIX
COPY servers ${PREFIX}
COPY postgres-entrypoint /usr/local/bin/
# The users and folders of the public images: Postgres's, and SeaweedFS's /data.
RUN apt-get update -qq && apt-get install -y -qq --no-install-recommends wget \
  && useradd --system --uid 999 postgres \
  && install -d -o postgres /var/lib/postgresql \
  && install -d -m 1777 /data /docker-entrypoint-initdb.d
ENV PATH=${PATH}:${PREFIX}/bin PGDATA=/var/lib/postgresql/18/docker
ENTRYPOINT ["postgres-entrypoint"]
CMD ["postgres"]
