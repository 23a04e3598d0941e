a command gets inputs and its own secrets, and its last JSON line is the outputs:
  route: &unused |
    - open: /
  files:
    skills/job/go.sh: |
      echo '{"early": 1}'
      echo "{\"item\": \"$item\", \"word\": \"$WORD\", \"length\": ${#WORD}, \"stray\": \"$SITE\"}"
      echo done
  check: "command: [sh, go.sh]\ninputs: {item: 007}\nsecrets: [WORD]\nexpect: [{output: length, equals: 15}]"
  gives: {outputs: {item: "007", word: "[secret]", length: 15, stray: ""}}

its exit codes mean what ours do, and it is never repaired:
  route: *unused
  check: "command: [sh, -c, 'echo the button is gone >&2; exit 3']\nexpect: [{output: a}]"
  gives: {cause: drift}
  says: [the button is gone]

its outputs are held to the contract:
  route: *unused
  check: "command: [echo, '{\"units\": 0}']\nexpect: [{output: units, min: 1}]"
  gives: {cause: wrong_result}

a program that is not there is a mistake in the file:
  route: *unused
  check: "command: [./missing]\nexpect: [{output: a}]"
  gives: {cause: config}
