#!/usr/bin/env bash
# Installs those of requirements/debian.txt that are missing.
set -euo pipefail
list=$(dirname "$0")/../requirements/debian.txt

if ! command -v dpkg-query >/dev/null; then
  echo "This is not Debian: install the equivalents of requirements/debian.txt yourself." >&2
  exit 0
fi

missing=()
while read -r package; do
  status=$(dpkg-query --show --showformat='${db:Status-Status}' "$package" 2>/dev/null || true)
  [[ $status == installed ]] || missing+=("$package")
done <"$list"
((${#missing[@]})) || exit 0

apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq)
((EUID == 0)) || apt=(sudo "${apt[@]}")
echo "Installing ${missing[*]}"
"${apt[@]}" update
"${apt[@]}" install --yes --no-install-recommends "${missing[@]}"
