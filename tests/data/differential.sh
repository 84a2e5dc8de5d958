#!/bin/sh
# Runs differential/__main__.py with the packages that prepare.sh installs.
export ORT_DISABLE_TELEMETRY=1 PYTHONPATH="$(dirname "$0")"
exec "${XDG_CACHE_HOME:-$HOME/.cache}/isonnx/references/bin/python" -m differential "$@"
