#!/usr/bin/env bash
# unpack-debian-packages.sh FOLDER PACKAGE...
# Unpacks packages without installing them, since installing a server also starts it as a
# service. Needs no root, and no current package lists.
set -euo pipefail
folder=$(realpath "$1")
shift

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
mkdir -p lists/partial
apt=(apt-get -qq -o Dir::State::lists="$scratch/lists" -o Dir::Cache="$scratch"
  -o APT::Sandbox::User="$(id -un)")
"${apt[@]}" update
"${apt[@]}" download "$@"
for package in *.deb; do
  dpkg-deb --extract "$package" "$folder"
done
