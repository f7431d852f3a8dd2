#!/bin/sh
# Creates the virtual environment $1, first installing the Debian or Ubuntu packages that are missing.
set -eu

fail() {
    echo "eyehand: $*" >&2
    exit 1
}

install_missing() {
    if ! command -v dpkg-query >/dev/null; then
        echo "Not Debian or Ubuntu: assuming that the equivalents of $* are installed"
        return
    fi
    missing=
    for package in "$@"; do
        dpkg-query --show --showformat '${Status}' "$package" 2>/dev/null | grep -q ' installed' ||
            missing="$missing $package"
    done
    [ -n "$missing" ] || return 0
    sudo=
    if [ "$(id -u)" != 0 ]; then
        command -v sudo >/dev/null || fail "first run, as root: apt-get install$missing"
        sudo=sudo
    fi
    echo "Installing$missing"
    $sudo apt-get update --quiet=2
    $sudo env DEBIAN_FRONTEND=noninteractive \
        apt-get install --yes --quiet=2 --no-install-recommends $missing
}

is_recent() {
    "$1" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null
}

[ "$(uname -sm)" = "Linux x86_64" ] ||
    fail "the ROS wheels are for x86-64 Linux; here, install ROS 2 and use colcon (docs/install.md)"

install_missing ca-certificates g++ libosmesa6

# The distribution's Python comes first: it is an optimized build, and by default pyenv's is not.
python=${PYTHON:-/usr/bin/python3}
if [ -z "${PYTHON:-}" ]; then
    command -v python3 >/dev/null || install_missing python3
    is_recent $python || python=python3
    if ! is_recent $python; then
        # Ubuntu 22.04 offers 3.11 beside its 3.10.
        python=python3.11
        is_recent $python || install_missing $python
    fi
fi
is_recent "$python" || fail "$python is not Python 3.11 or newer; name one with PYTHON=..."

# Debian packages the headers and venv apart from its own Python.
if [ "$("$python" -c 'import sys; print(sys.base_prefix)')" = /usr ]; then
    version=$("$python" -c 'import sys; print("%d.%d" % sys.version_info[:2])')
    install_missing "python$version-dev" "python$version-venv"
fi

[ -x "$1/bin/pip" ] || "$python" -m venv "$1"
