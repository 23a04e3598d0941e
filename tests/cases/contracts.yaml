an output that arrives late is awaited:
  pages:
    /: <h1 id=price>Loading</h1><script>setTimeout(() => price.textContent = '$7', 700)</script>
  route: |
    - open: /
    - {read: heading, as: price}
  check: "expect: [{output: price, min: 5}]"
  gives: {outputs: {price: $7}}

a slow pass is a pass with a warning:
  pages: {/: {body: <p>Shop, delay_ms: 50}}
  route: |
    - open: /
  check: "slow_after: 10ms\nexpect: [{see: Shop}]"
  gives: {warnings: [slow]}

a check runs the cases in order and no holdout:
  pages: {/stock: '{"units": "{{ item }}"}'}
  route: |
    - request: /stock?item={{ item }}
      read: {units: /units}
  check: |
    inputs: {item: 1}
    expect: [{output: units, min: 1}]
    cases: [{inputs: {item: 2}}, {inputs: {item: 0}}, {inputs: {item: 4}}]
    holdout: [{inputs: {item: 5}}]
  gives: {cause: wrong_result, case: 2, outputs: {units: "1"}}
  never: [item=4, item=5]

headers go to the skill's hosts alone:
  pages: {/: '<p>Shop<img src="{{ other_host }}/pixel"><img src=/own>'}
  route: |
    - open: /
    - request: /
  check: "secrets: [WORD]\nheaders: {X-Pass: '{{ secret.WORD }}'}\nexpect: [{see: Shop}]"
  requests: ['^GET /pixel', '^GET /own.*x-pass: heron', 'user-agent: skillkeeper.*x-pass|x-pass.*user-agent: skillkeeper']
  never: ['^GET /pixel.*x-pass']

nothing is tried again once an irreversible step was sent:
  pages: &till
    /: <h1>Total 7</h1><form method=post action=/pay><button>Pay</button></form>
    /pay: <h1>Declined</h1>
  route: &pay |
    - open: /
    - click: button "Pay"
      irreversible: true
  check: "irreversible: allow\nstep_timeout: 2s\nexpect: [{see: Paid}]"
  gives: {cause: wrong_result, committed: true}
  once: ['^POST /pay']

run stops before an irreversible step and leaves an allow contract unjudged:
  pages: *till
  route: *pay
  check: "irreversible: allow\nexpect: [{see: Paid}]"
  command: run job
  gives: {committed: false}
  never: ['^POST /pay']

run commits once its preview holds:
  pages: *till
  route: *pay
  check: "inputs: {total: 1}\nexpect: [{see: 'Total {{ total }}'}]\ncases: [{inputs: {total: 2}}]"
  command: run job --commit --input total=7
  gives: {committed: true}
  once: ['^POST /pay']

run does not commit when its preview fails:
  pages: *till
  route: *pay
  check: "step_timeout: 1s\nexpect: [{see: Total 8}]"
  command: run job --commit
  gives: {cause: wrong_result, committed: false}
  never: ['^POST /pay']

run keeps what it made:
  pages: {/: ok}
  route: |
    - request: /
    cleanup:
    - request: /tidy
  check: "expect: [{see: ok}]"
  command: run job
  never: ['^GET /tidy']

run refuses an input that the contract lacks:
  route: |
    - request: /
  check: "inputs: {product: a}\nexpect: [{see: ok}]"
  command: run job --input prodcut=b
  gives: {cause: config}
  says: ["did you mean `product`"]

a box with no height hides only what it clips:
  pages:
    /: |
      <body style="overflow: hidden; margin: 0"><main style="position: absolute; inset: 0">App
      <div style="height: 0; overflow: hidden">Folded<p><b style="position: absolute; top: 40px">Loose</b></div>
      <div style="height: 0; overflow: hidden; position: relative"><b style="position: absolute">Held</b><b style="position: fixed; top: 80px">Toast</b></div></main>
  route: |
    - open: /
  check: "expect: [{see: App}, {see: Loose}, {see: Toast}, {absent: Folded}, {absent: Held}]"

the page that a sign-in would go back to was not reached:
  pages: {/account: {status: 302, headers: {location: "/welcome?next=%2Faccount"}}, /welcome: <h1>Welcome</h1>}
  check: |
    step_timeout: 1s
    expect: [{url: /account}]
  route: "- open: /account"
  gives: {cause: wrong_result}

a fragment after a return address still counts:
  pages: {/: <h1>Welcome</h1>}
  check: "expect: [{url: /board}]"
  route: "- open: /?next=/home#/board"

a locale sets the language and keeps the client hints:
  pages: {/: "<p id=said></p><script>said.append(navigator.language, ' ', navigator.userAgentData.brands.length > 0)</script>"}
  check: "locale: de-DE\nexpect: [{see: de-DE true}]"
  route: "- open: /"
  requests: ['^GET /\n.*accept-language: de-DE', '^GET /\n.*sec-ch-ua: "']
