#!/bin/bash
# Prints the folder that holds conda-forge's PostgreSQL of a major version, with its current
# librdkafka and libcurl. The first call fetches them; delete the folder to get newer ones.
#
#   conda_postgres.sh 18
set -euo pipefail

major=${1:-}
if [[ ! $major =~ ^[0-9]+$ ]]; then
  echo "conda_postgres.sh: give a major version of PostgreSQL, such as 18, not '$major'" >&2
  exit 2
fi

# Root's servers run as another user, who cannot enter root's home.
if ((EUID == 0)); then
  cache=/var/cache/notify_ext
else
  cache=${XDG_CACHE_HOME:-$HOME/.cache}/notify_ext
fi
prefix=$cache/conda-pg$major

create() {
  if ! command -v micromamba >/dev/null; then
    echo "conda-forge's PostgreSQL is fetched with micromamba, which is not on PATH." >&2
    exit 1
  fi
  echo "Fetching PostgreSQL $major from conda-forge, once, into $prefix"
  rm -rf "$prefix"
  micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge \
    "postgresql=$major" librdkafka libcurl
  # These builds expect a header that glibc has since merged into locale.h.
  echo '#include <locale.h>' >"$("$prefix/bin/pg_config" --includedir-server)/xlocale.h"
  touch "$prefix/.complete"
}

if [[ ! -e $prefix/.complete ]]; then
  umask 022
  mkdir -p "$cache"
  exec {lock}>"$prefix.lock"
  flock "$lock"
  [[ -e $prefix/.complete ]] || create >&2
fi
echo "$prefix"
