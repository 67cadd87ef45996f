# A throwaway PostgreSQL cluster on loopback, from Debian's package. Source this file as root.

start_postgres() {
  postgres_bin=$(printf '%s\n' /usr/lib/postgresql/*/bin | sort -V | tail -n 1)
  postgres_data=$(mktemp -d)
  chown postgres "$postgres_data"
  local port
  port=$(python3 -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])')
  as_postgres initdb --auth=trust --encoding=UTF8 --locale=C --no-sync
  as_postgres pg_ctl --wait --log="$postgres_data/log" \
    -o "-h 127.0.0.1 -p $port -k $postgres_data" start
  export CALIBRANT_TEST_POSTGRES="postgresql://postgres@127.0.0.1:$port"
}

stop_postgres() {
  [ -n "${postgres_data:-}" ] || return 0
  as_postgres pg_ctl --mode=immediate stop || true
  rm -rf "$postgres_data"
}

as_postgres() {
  (cd / && runuser -u postgres -- "$postgres_bin/$1" -D "$postgres_data" "${@:2}" >/dev/null)
}
