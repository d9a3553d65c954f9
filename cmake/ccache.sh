#!/usr/bin/env bash
# Usage: ccache.sh SOURCE_DIR COMPILER ARGUMENT...
#
# Compiles through ccache, so that checkouts and build folders share objects.
export CCACHE_BASEDIR=$1 CCACHE_NOHASHDIR=1 CCACHE_DEPEND=1 CCACHE_PCH_EXTSUM=1
export CCACHE_SLOPPINESS=pch_defines,time_macros,include_file_mtime,include_file_ctime
shift

# ccache makes most paths relative, but not those of the precompiled header.
set -- "${@/#"$PWD"\/CMakeFiles\//CMakeFiles/}"

# A precompiled header holds the absolute paths of its build folder, which may
# since have been deleted, so it is never cached. Nor may its bytes be in its
# users' keys: ccache reads X.pch.sum in their place. That file need only list
# the headers, because their text and the flags are in each key already.
if [[ " $* " =~ \ -o\ ([^ ]+)\.pch\  ]]; then
  cp "${BASH_REMATCH[1]}" "${BASH_REMATCH[1]}.pch.sum" || exit
  exec "$@"
fi
exec ccache "$@"
