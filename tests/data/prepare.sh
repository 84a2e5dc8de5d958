#!/bin/sh
# Installs the reference packages, then brings test suites up to date. Arguments go to make_suites.py.
set -eu

here=$(dirname "$0")
cache=${XDG_CACHE_HOME:-$HOME/.cache}/isonnx
references=$cache/references

if ! cmp -s "$here/requirements.txt" "$references/requirements.txt"; then
  "$cache/main/bin/python" -m venv --system-site-packages "$references"
  "$references/bin/pip" install --quiet --only-binary :all: --requirement "$here/requirements.txt"
  cp "$here/requirements.txt" "$references/requirements.txt"
fi

export ORT_DISABLE_TELEMETRY=1 HF_HUB_DISABLE_TELEMETRY=1
exec "$references/bin/python" "$here/make_suites.py" --output "$cache/cases" "$@"
