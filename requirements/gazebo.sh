#!/bin/sh
# Installs Gazebo from conda-forge into the folder $1, and the Mesa that its cameras draw with.
set -eu

conda=$(command -v micromamba || command -v mamba || command -v conda) || {
    echo "eyehand: Gazebo comes from conda-forge; install micromamba, mamba or conda first" >&2
    exit 1
}

if ! /sbin/ldconfig -p | grep -q libEGL_mesa; then
    sudo=$([ "$(id -u)" = 0 ] || echo sudo)
    $sudo apt-get update --quiet=2
    $sudo env DEBIAN_FRONTEND=noninteractive \
        apt-get install --yes --quiet=2 --no-install-recommends libegl-mesa0 libgl1-mesa-dri
fi

echo "Installing Gazebo, which takes 3 GB"
"$conda" create --quiet --yes --prefix "$1" --override-channels --channel conda-forge \
    --file "$(dirname "$0")/gazebo.txt"
