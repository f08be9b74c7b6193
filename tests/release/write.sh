#!/usr/bin/env bash
# Has a release write its own fixtures and lists. README.md describes the arguments.
# It runs in a private mount and host namespace, so that the paths and the host name in its history are nobody's.
set -euo pipefail
export checkout=$(realpath "$1") venv=$(realpath "$2") peer=$(realpath "$3")
export project=$(realpath "$(dirname "$0")/../..")
export target=$project/tests/release/sets/$(git -C "$checkout" rev-parse --short=7 HEAD)

if [ -n "$(git -C "$checkout" status --porcelain --untracked-files=no)" ]; then
  echo "$checkout has changes, so it is not the release." >&2
  exit 1
fi

unshare --map-root-user --mount --uts bash -euc '
  hostname server
  mount -t tmpfs none /srv
  mkdir /srv/kindling /srv/venv
  mount --bind "$checkout" /srv/kindling
  mount --bind "$venv" /srv/venv
  cd /srv/kindling
  export PYTHONPATH=/srv/kindling:$project PYTHONDONTWRITEBYTECODE=1 KINDLING_HOME=/srv/scratch
  /srv/venv/bin/python -m tests.release.write "$target" /srv/home "$peer/bin/python"
'

if { xz -dc "$target"/*.tar.xz; cat "$target"/*.txt; } | grep -aoF -e "$checkout/" -e "$venv/" -e "$project/" -e ~/; then
  echo "Those paths of this machine are in $target." >&2
  exit 1
fi
