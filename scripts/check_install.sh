#!/usr/bin/env bash
# A built wheel must run the demo with the oldest allowed dependencies, and an install from a git URL with the newest.
set -euo pipefail
repository=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

"${PYTHON:-python3}" -m venv venv
pip() { venv/bin/python -m pip --quiet "$@"; }
uv_install() { venv/bin/uv pip install --quiet --python venv/bin/python "$@"; }

pip wheel --no-deps --wheel-dir dist "$repository"
size=$(cat dist/*.whl | wc -c)
echo "wheel: $size bytes"
test "$size" -lt 5000000

demo() {
    venv/bin/protassay demo --out "$1" >/dev/null
    for task in mcq text go; do test -s "$1/$task/report.html"; done
    echo "$1: the demo runs"
}

pip install uv
uv_install --resolution lowest-direct --requirements "$repository/pyproject.toml"
uv_install --no-deps dist/*.whl
demo from-wheel

pip uninstall --yes protassay
uv_install --upgrade --requirements "$repository/pyproject.toml"
pip install --no-compile "git+file://$repository"
demo from-git
