#!/bin/sh
# Starts Chromium in a sandbox, trusting the operator's authorities. On Linux it reads further ones only from an NSS
# database in its home. browser-trust.ts supplies the files in $given.
set -eu
given=/etc/roost-browser
export HOME=/tmp/roost-browser
database=$HOME/.pki/nssdb

if [ ! -e "$HOME/ready" ]; then
  mkdir -p "$database"
  # certutil reads one certificate from a file.
  csplit -sz -f "$HOME/authority-" "$given/authorities.pem" '/BEGIN CERTIFICATE/' '{*}'
  for authority in "$HOME"/authority-*; do
    "$(cat "$given/certutil")" -d "sql:$database" -A -t C,, -n "$authority" -i "$authority" </dev/null >&2
  done
  : >"$HOME/ready"
fi
exec "$(cat "$given/chromium")" "$@"
