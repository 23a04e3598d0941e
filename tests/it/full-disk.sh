#!/bin/sh
# Prints the exit codes of rounds before, on and after a full disk, and then the number of runs. $0 is the program.
round() {
  "$0" serve --once --all
  echo $?
}
mkdir .skillkeeper && mount -t tmpfs -o size=220m small .skillkeeper || exit
round
cat /dev/zero >.skillkeeper/filler
round
round
rm .skillkeeper/filler
round
"$0" history --json | wc -l
