-- Roost connects as an ordinary role, because a superuser would bypass row-level security.
\set password `cat /docker-entrypoint-initdb.d/password`
CREATE ROLE roost LOGIN PASSWORD :'password';
CREATE DATABASE roost OWNER roost;
