#!/bin/bash
# The Debian packages that the project needs, by purpose.
#
#   packages.sh list PURPOSE...     print them
#   packages.sh check PURPOSE...    if any is missing, print the line that installs it, and fail
#   packages.sh ensure PURPOSE...   as root, install what is missing; otherwise as check
set -euo pipefail

pg_config=${PG_CONFIG:-pg_config}
major=$("$pg_config" --version 2>/dev/null | sed -E 's/^[^0-9]*([0-9]+).*/\1/') || major=15

# A PostgreSQL from elsewhere brings its own server, headers and extensions.
postgres() {
  case $("$pg_config" --bindir 2>/dev/null) in
    /usr/lib/postgresql/* | '') echo "$@" ;;
  esac
}

packages_for() {
  case $1 in
    build)
      echo make cmake ninja-build g++ pkg-config libpq-dev librdkafka-dev libcurl4-openssl-dev \
        libssl-dev libnghttp2-dev libevent-dev libsimdjson-dev nlohmann-json3-dev libcpp-jwt-dev \
        libcli11-dev libspdlog-dev libicu-dev libxxhash-dev libmsgpack-cxx-dev prometheus-cpp-dev \
        libcpp-httplib-dev libmimalloc-dev libfmt-dev zlib1g-dev
      postgres "postgresql-server-dev-$major"
      ;;
    demo)
      echo python3 python3-psycopg
      postgres "postgresql-$major" "postgresql-$major-cron"
      ;;
    broker)
      command -v java >/dev/null || echo default-jre-headless
      command -v mvn >/dev/null || echo maven
      ;;
    test)
      echo prometheus prometheus-sql-exporter python3-pyte
      echo libgtest-dev libgmock-dev librapidcheck-dev python3-pytest python3-pytest-xdist \
        python3-confluent-kafka python3-cryptography python3-jwt openssl curl pgbouncer systemd
      postgres "postgresql-$major-pgtap"
      # For examples/clients. Debian's node-pg cannot be installed beside a Node.js from elsewhere.
      echo libpostgresql-jdbc-java libjunixsocket-java
      command -v javac >/dev/null || echo default-jdk-headless
      command -v npm >/dev/null || echo npm
      ;;
    package)
      echo build-essential debhelper
      ;;
    bench)
      echo python3-confluent-kafka
      ;;
    fuzz)
      echo clang-19 libclang-rt-19-dev llvm-19
      ;;
    lint)
      echo git clang-format-19 clang-tidy-19 shellcheck python3-venv
      postgres "postgresql-$major-plpgsql-check"
      ;;
    *)
      echo "packages.sh: no purpose named $1" >&2
      exit 2
      ;;
  esac
}

# Debian starts these when it installs them, and at each boot. The tests run copies of their own.
services_among() {
  printf '%s\n' "$@" | grep -xE 'pgbouncer|prometheus|prometheus-sql-exporter' | xargs
}

install_packages() {
  # Debian would create and start a cluster on port 5432, which nothing here uses.
  no_cluster=/etc/postgresql-common/createcluster.d/notify_ext.conf
  mkdir -p "${no_cluster%/*}"
  temporary=("$no_cluster")
  trap 'rm -f "${temporary[@]}"' EXIT
  if [[ $services && ! -e /usr/sbin/policy-rc.d ]]; then
    temporary+=(/usr/sbin/policy-rc.d)
    install /dev/stdin /usr/sbin/policy-rc.d <<<$'#!/bin/sh\nexit 101'
  fi
  echo 'create_main_cluster = false' >"$no_cluster"
  echo "Installing $*"
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "$@" >/dev/null
  for service in $services; do
    if [[ -d /run/systemd/system ]]; then systemctl stop "$service"; fi
    if command -v systemctl >/dev/null; then systemctl --quiet disable "$service"; fi
  done
}

action=${1:?usage: packages.sh list|check|ensure PURPOSE...}
shift
wanted=$(for purpose; do packages_for "$purpose"; done | tr ' ' '\n')
if [[ $action == list ]]; then
  echo "$wanted"
  exit
fi
# On other systems the packages have other names, and the build itself says what it lacks.
command -v dpkg-query >/dev/null || exit 0

installed=$(dpkg-query -W -f '${db:Status-Status} ${Package}\n' | sed -n 's/^installed //p')
mapfile -t missing < <(grep -vxFf <(echo "$installed") <<<"$wanted" | grep .)
services=$(services_among "${missing[@]}") || true
if ((${#missing[@]} == 0)); then
  exit
elif [[ $action == ensure && $EUID == 0 ]]; then
  install_packages "${missing[@]}"
else
  echo "Some packages are missing. This installs them:" >&2
  echo "  sudo apt-get update && sudo apt-get install --no-install-recommends ${missing[*]}" >&2
  [[ -z $services ]] || echo "  sudo systemctl disable --now $services" >&2
  exit 1
fi
