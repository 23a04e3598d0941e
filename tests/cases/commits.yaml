a caller's job is not repeated after a write:
  pages:
    /: <form method=post action=/send><button>Go</button></form>
    /send: <p>Queued
  route: &send |
    - open: /
    - click: button "Go"
  check: &sent "step_timeout: 1s\nexpect: [{see: Sent}]"
  command: run job
  gives: {cause: wrong_result}
  once: [^POST /send]

nor after a write whose answer was an error:
  pages: {/send: {status: 504}}
  route: |
    - {request: /send, method: PUT}
  check: *sent
  command: run job
  gives: {cause: site_down}
  once: [^PUT /send]

nor after a beacon:
  pages: {/: "<button onclick=\"navigator.sendBeacon('/send', 'a=1')\">Go</button>", /send: ok}
  route: *send
  check: *sent
  command: run job
  gives: {cause: wrong_result}
  once: [^POST /send]

nor after a write to an API on another host:
  pages:
    /: <button onclick="fetch('{{ other_host }}/send', {method:'POST', mode:'no-cors'})">Go</button>
    /send: ok
  route: *send
  check: *sent
  command: run job
  gives: {cause: wrong_result}
  once: [^POST /send]

nor after a beacon to another host:
  pages:
    /: <button onclick="navigator.sendBeacon('{{ other_host }}/send', 'a=1')">Go</button>
    /send: ok
  route: *send
  check: *sent
  command: run job
  gives: {cause: wrong_result}
  once: [^POST /send]

nor after a press on a page with a worker, which we cannot watch:
  pages:
    /: <button onclick="worker.postMessage(1)">Go</button><script>worker = new Worker('/worker.js')</script>
    /worker.js:
      body: "onmessage = () => fetch('/send', {method: 'POST'})"
      headers: {content-type: text/javascript}
    /send: ok
  route: *send
  check: *sent
  command: run job
  gives: {cause: wrong_result}
  once: [^POST /send]

nor after a GET that saves:
  pages: {/: <form action=/notes/save><button>Go</button></form>, /notes/save: <p>Queued}
  route: *send
  check: *sent
  command: run job
  gives: {cause: wrong_result}
  once: [^GET /notes/save]

nor after a command, which may have written anything:
  route: &unused |
    - open: /
  files:
    skills/job/go.sh: |
      echo once >> runs.txt
      exit 1
  check: "command: [sh, go.sh]\nexpect: [{output: n}]"
  command: run job
  gives: {verdict: fail}
  files_become: {skills/job/runs.txt: "once\n"}

a model that finishes the job cannot send its write again:
  pages:
    /: <form method=post action=/send><button>Go</button></form>
    /send: <p>Queued<form method=post action=/send><button>Again</button></form>
  route: |
    - open: /
    - click: button "Go"
    - click: link "Receipt"
  check: *sent
  model:
    doer: [[click: {target: '@button "Again"'}]]
  command: run job --fallback agent
  gives: {verdict: fail}
  heard: [^doer]
  once: [^POST /send]

a commit takes no example from the contract:
  pages: &bank {/pay: Paid}
  route: &pay |
    - {request: "/pay?to={{ payee }}&sum={{ sum }}", method: POST, irreversible: true}
  check: &payment "irreversible: allow\ninputs: {payee: Example, sum: 1}\nexpect: [{see: Paid}]"
  command: run job --commit --input sum=40
  gives: {cause: config, committed: false}
  says: ["`payee` is missing"]
  never: [^POST]

nor from a skill that it uses:
  pages: *bank
  files:
    skills/pay/check.yaml: "site: '{{ env.SITE }}'\ninputs: {payee: Example, sum: 1}\nexpect: [{see: Paid}]"
    skills/pay/route.yaml: |
      steps:
      - {request: "/pay?to={{ payee }}&sum={{ sum }}", method: POST, irreversible: true}
  route: |
    - {use: pay, inputs: {sum: "{{ sum }}"}}
  check: "irreversible: allow\ninputs: {sum: 1}\nexpect: [{see: Paid}]"
  command: run job --commit --input sum=40
  gives: {cause: config}
  says: ["`payee` would be the example"]
  never: [^POST]

nor from a sign-in that goes on to fill the form:
  pages: {/in: ok, /payee: ok, /pay: Paid}
  files:
    skills/start/check.yaml: "secrets: [WORD]\ninputs: {user: ada, payee: Example}"
    skills/start/route.yaml: |
      steps:
      - {request: /in, body: {user: "{{ user }}", password: "{{ secret.WORD }}"}}
      - {request: /payee, body: {name: "{{ payee }}"}}
  route: |
    - use: start
    - {request: /pay, method: POST, irreversible: true}
  check: "irreversible: allow\nexpect: [{see: Paid}]"
  command: run job --commit
  gives: {cause: config}
  says: ["`payee` would be the example"]
  never: [^POST]

a commit with every input goes through:
  pages: *bank
  route: *pay
  check: *payment
  command: run job --commit --input sum=40 --input payee=Ada
  gives: {committed: true}
  once: [^POST /pay.to=Ada&sum=40]

a preview does not run a command that has not promised to stop:
  route: *unused
  files: &script
    skills/job/go.sh: |
      echo "commit=$SKILLKEEPER_COMMIT" >> runs.txt
      echo '{"n": 1}'
    skills/job/runs.txt: ""
  check: "command: [sh, go.sh]\nexpect: [{output: n}]"
  command: check job --preview
  gives: {cause: config}
  says: [was not run]
  files_become: {skills/job/runs.txt: ""}

a preview runs one that has:
  route: *unused
  files: *script
  check: "command: [sh, go.sh]\nirreversible: allow\nsupports_preview: true\nexpect: [{output: n}]"
  command: check job --preview
  files_become: {skills/job/runs.txt: "commit=0\n"}
