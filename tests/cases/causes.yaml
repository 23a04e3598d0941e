a bot wall that answers 503 is blocked:
  pages: {/: {status: 503, body: <title>Just a moment</title><p>Checking your browser}}
  route: &open |
    - open: /
  check: "expect: [{see: Shop}]"
  gives: {cause: blocked}

a bot wall does not pass a contract of absences:
  pages: {/: <p>Please verify you are human}
  route: *open
  check: "expect: [{absent: Sold out}]"
  gives: {cause: blocked}

an error with no body keeps its status:
  pages: {/: {status: 429}}
  route: *open
  check: "expect: [{see: Shop}]"
  gives: {cause: blocked, step: 1}

a slow site is not drift:
  pages:
    /: <button onclick="fetch('/list').then(() => this.after('Kettle'))">Find</button>
    /list: {delay_ms: 600000}
  route: |
    - open: /
    - {click: button "Find", timeout: 1s}
    - {click: text "Kettle", timeout: 1s}
  check: "expect: [{see: Kettle}]"
  gives: {cause: site_down, step: 3}
  says: [/list got no answer]

a request that failed in the baseline too explains nothing:
  pages:
    /: <button>Find</button><script>fetch('/advert')</script>
    /advert: {status: 500}
  later: {/: <button>Seek</button><script>fetch('/advert')</script>}
  route: |
    - open: /
    - {click: button "Find", timeout: 1s}
  check: "expect: [{url: /}]"
  command: check job
  gives: {cause: drift}

a form that comes back is a refused sign-in, and is not tried again:
  pages:
    /: <a href=/help>Help</a><form method=post><input type=password name=word aria-label=Word><button>In</button></form>
    /help: <p>Help
  route: |
    - open: /
    - {fill: label "Word", with: "{{ secret.WORD }}"}
    - click: button "In"
    - click: link "Help"
    - {click: link "Orders", timeout: 1s}
  check: "secrets: [WORD]\nexpect: [{see: Orders}]"
  gives: {cause: login}
  once: ['^POST /']

a limit on sign-ins says nothing about the password:
  pages:
    /: <form method=post><input type=password aria-label=Word><button>In</button></form>
    POST /: <p>Too many login attempts. Please retry after 4 PM.<input type=password aria-label=Word>
  route: &signs_in |
    - open: /
    - {fill: label "Word", with: "{{ secret.WORD }}"}
    - click: button "In"
  check: &sees_orders "secrets: [WORD]\nstep_timeout: 1s\nexpect: [{see: Orders}]"
  gives: {cause: blocked}
  says: [limits how often]

a limit that speaks of failures may be about a wrong password, which is sent only once:
  pages:
    /: <form method=post><input type=password aria-label=Word><button>In</button></form>
    POST /: <p>Too many failed attempts. Try again in 30 minutes.<input type=password aria-label=Word>
  route: *signs_in
  check: *sees_orders
  gives: {cause: login}
  says: [if the password is right]
  once: ['^POST /']

a session that has lapsed is a refused sign-in:
  pages: {/: <input type=password aria-label=Word>}
  route: |
    - open: /
    - {click: link "Orders", timeout: 1s}
  check: "session: shop\nexpect: [{see: Orders}]"
  gives: {cause: login}

an outage is ours when the canary fails too:
  pages: {/: {status: 502, body: <p>Bad gateway}}
  files: {skillkeeper.yaml: 'canary: "{{ env.SITE }}"'}
  route: *open
  check: "expect: [{see: Shop}]"
  gives: {verdict: error, cause: offline}

a moved API is drift:
  route: |
    - request: /stock
  check: "expect: [{see: units}]"
  gives: {cause: drift}
  says: [answered 404]

a run that outlasts its time-out ends:
  pages: {/: <p>Shop}
  route: |
    - open: /
    - eval: new Promise(() => {})
  check: "timeout: 2s\nexpect: [{see: Shop}]"
  gives: {cause: site_down}

a page that comes after the time-out is too late:
  pages: {/: {body: <p>Shop, delay_ms: 2500}}
  route: *open
  check: "step_timeout: 500ms\nexpect: [{see: Shop}]"
  gives: {cause: site_down, step: 1}

a caller's input may name what the site lacks:
  pages: {/: <a href=/>Saw</a>}
  route: |
    - open: /
    - click: link "{{ part }}"
  check: "step_timeout: 1s\ninputs: {part: Saw, size: L}\nexpect: [{see: Saw}]"
  command: run job -i part=Awl
  gives: {cause: drift, inputs: {part: Awl, size: L}}
  says: [nothing for part = "Awl"]

a preview says that it judged nothing:
  pages: {/: <button>Pay</button>}
  route: |
    - open: /
    - {click: button "Pay", irreversible: true}
  check: "irreversible: allow\nexpect: [{see: Paid}]"
  command: run job
  gives: {warnings: [unjudged], committed: false}

a refusal on another page than the form is a refusal, though the route goes on:
  pages:
    /: <form method=post action=/session><input type=password aria-label=Password><button>Sign in</button></form>
    /session: <h1>Sorry</h1>Invalid username or password. <a href=/>Try again</a>
  route: |
    - open: /
    - {fill: label "Password", with: "{{ secret.WORD }}"}
    - click: button "Sign in"
    - open: /
  check: "secrets: [WORD]\nstep_timeout: 1s\nexpect: [{see: Orders}]"
  gives: {cause: login}
  once: [^POST /session]

so is a refusal in JSON, whatever its status:
  pages: {/token: '{"errors": [{"message": "Incorrect password"}]}'}
  route: |
    - {request: /token, body: {password: "{{ secret.WORD }}"}, read: {token: /token}}
  check: "secrets: [WORD]\nexpect: [{output: token}]"
  gives: {cause: login}
  once: [^POST /token]
