#!/bin/sh
# Prints the exit code of `serve --once` before, on and after a full disk, and then the number of
# runs. $0 is the program.
serve_once() {
  "$0" serve --once --all
  echo $?
}

mkdir .skillkeeper && mount -t tmpfs -o size=220m small .skillkeeper || exit
serve_once

cat /dev/zero >.skillkeeper/filler
serve_once
serve_once

rm .skillkeeper/filler
serve_once
"$0" history --json | wc -l
