#!/bin/sh
# Builds the program named against the pinned library.
set -eu
prefix=$(readlink -f zstd)
cc -O2 -g -o "$1" pack.c -I"$prefix/include" -L"$prefix/lib" -Wl,-rpath,"$prefix/lib" -lzstd
