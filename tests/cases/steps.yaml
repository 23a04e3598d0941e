go moves through the history:
  pages:
    /: <a href=/two>Two</a><p>First
    /two: <p>Second
  route: |
    - open: /
    - click: link "Two"
    - go: back
    - wait: text "First"
    - go: forward
    - go: reload
  check: "expect: [{see: Second}, {url: /two}]"
  requests: ['^GET /two.*cache-control: max-age=0']

scroll loads a lazy list:
  pages:
    /: |
      <ul style="height: 100px; overflow: auto" onscroll="this.insertAdjacentHTML('beforeend', '<li>Later')">
      <li style="height: 900px">Sooner</ul>
  route: |
    - open: /
    - scroll: list
  check: "expect: [{see: Later}]"

files go to the evidence:
  pages:
    /: <a href=/export>Export</a>
    /export: {body: "a,b", headers: {content-disposition: 'attachment; filename="../orders.csv"'}}
  route: |
    - open: /
    - download: link "Export"
      as: sheet
    - screenshot: front
      as: picture
    - pdf: front
      as: print
  check: |
    expect:
      - {output: sheet, matches: 'evidence/\w+/[^/]*orders\.csv$'}
      - {output: picture, matches: 'front\.png$'}
      - {output: print, matches: 'front\.pdf$'}

a click that downloads nothing is drift:
  pages: {/: <button>Export</button>}
  route: |
    - open: /
    - download: button "Export"
      timeout: 500ms
  check: "expect: [{see: Export}]"
  gives: {cause: drift, step: 2}
  says: [no download began]

select works on an ARIA combobox and a listbox:
  pages:
    /: |
      <div role=combobox aria-label=Size aria-controls=sizes tabindex=0 onclick="setTimeout(() => sizes.hidden = false, 200)">Pick</div>
      <ul role=listbox id=sizes hidden onclick="this.hidden = true; said.append(event.target.textContent)"><li role=option>Large<li role=option>Small</ul>
      <input role=combobox aria-label=Town oninput="towns.innerHTML = `<li role=option>${value}</li>`">
      <ul role=listbox id=towns aria-label=Towns onclick="said.append(' in ' + event.target.textContent)"></ul><p id=said>
  route: |
    - open: /
    - select: combobox "Size"
      with: small
    - select: combobox "Town"
      with: Oslo
  check: "expect: [{see: Small in Oslo}]"

fill works on a select and an ARIA slider:
  pages:
    /: |
      <select aria-label=Size onchange="said.append(value)"><option>S<option>M</select>
      <div role=slider aria-label=Heat aria-valuenow=1 tabindex=0 onkeydown="said.append(++this.ariaValueNow)">o</div><p id=said>
  route: |
    - open: /
    - fill: label "Size"
      with: M
    - fill: slider "Heat"
      with: 3
  check: "expect: [{see: M23}, {absent: M234}]"

upload reaches a hidden input, by itself or through its button:
  pages:
    /: |
      <input type=file hidden id=file onchange="said.append(files[0].name + ';'); value = ''">
      <button onclick="file.click()">Attach</button><p id=said>
  files: {skills/job/a.txt: a}
  route: |
    - open: /
    - upload: css "#file"
      with: a.txt
    - upload: button "Attach"
      with: a.txt
  check: "expect: [{see: a.txt;a.txt;}]"

upload cannot leave the skill's folder:
  pages: {/: <input type=file aria-label=File>}
  files: {.env: "A=1"}
  route: |
    - open: /
    - upload: label "File"
      with: "{{ file }}"
  check: "inputs: {file: ../../.env}\nexpect: [{url: /}]"
  gives: {cause: config}
  says: [not a file in the skill's folder]

when a tab closes the route returns to its opener:
  pages:
    /: <button onclick="window.open('/popup')">Sign in</button><p id=said>
    /popup: <button onclick="opener.said.append('Welcome'); window.close()">Allow</button>
  route: |
    - open: /
    - click: button "Sign in"
    - click: button "Allow"
    - wait: button "Sign in"
  check: "expect: [{see: Welcome}]"

an optional step is taken late if its banner comes late:
  pages:
    /: |
      <button onclick="setTimeout(() => veil.hidden = next.hidden = false, 200)">Start</button>
      <button id=next hidden onclick="this.after('Done')">Next</button>
      <div id=veil hidden style="position: fixed; inset: 0"><button style="margin: 200px" onclick="veil.remove()">Close</button></div>
  route: |
    - open: /
    - click: button "Close"
      optional: true
    - click: button "Start"
    - click: button "Next"
  check: "expect: [{see: Done}]"

eval takes an expression, statements or a function:
  pages: {/: <script>var stock = 4</script>}
  route: |
    - open: /
    - {eval: "({units: stock})", as: a}
    - {eval: "const twice = 2 * stock; twice + 1", as: b}
    - {eval: "const n = await inputs.name; return n", as: c}
    - {eval: "({name}) => name.length", as: d}
  check: "inputs: {name: Ada}\nexpect: [{output: a}]"
  gives: {outputs: {a: {units: 4}, b: 9, c: Ada, d: 3}}

use brings in a route with its inputs, secrets and cleanup:
  pages:
    /: <form action=/home><input name=user aria-label=User><input name=team aria-label=Team><input type=password aria-label=Word><button>Go</button></form>
    /home: <h1>{{ user }} of {{ team }}</h1>
  files:
    skills/in/check.yaml: "inputs: {user: nobody, team: blue}\nsecrets: [WORD]"
    skills/in/route.yaml: |
      steps:
        - {fill: label "User", with: "{{ user }}"}
        - {fill: label "Team", with: "{{ team }}"}
        - {fill: label "Word", with: "{{ secret.WORD }}"}
        - press: Enter
      cleanup:
        - request: /out
  route: |
    - open: /
    - use: in
      inputs: {user: "{{ name }}"}
    - use: in
      optional: true
  check: "inputs: {name: ada}\nexpect: [{see: ada of blue}]"
  gives: {warnings: [cleanup]}
  once: ['^GET /home']
  requests: ['^GET /out']

a request sends data, follows redirects, and shares its cookies with the page:
  pages:
    POST /in: {status: 303, headers: {location: /me, set-cookie: visit=v7}}
    /me: '{"visit": "{{ visit }}"}'
    /: <h1>Visit {{ visit }}</h1>
  route: |
    - request: /in
      body: {name: "{{ name }}", count: 2}
      read: {visit: /visit}
    - request: /me
      method: put
      body: '{"name": "{{ name }}"}'
    - open: /
  check: "inputs: {name: 'a\"b'}\nexpect: [{see: Visit v7}, {output: visit, equals: v7}]"
  requests: ['^POST /in.*application/json.*\{"name":"a\\"b","count":2\}$', '^PUT /me.*application/json.*\{"name": "a\\"b"\}$']

a request with its own content type sends that header once:
  pages: {/in: '{"ok": true}'}
  route: |
    - request: /in
      headers: {Content-Type: application/vnd.api+json}
      body: {name: ada}
      read: {ok: /ok}
  check: "expect: [{output: ok}]"
  once: ['^POST /in.*application/vnd.api']
  never: ['content-type.*content-type']

a reply past the limit is refused:
  pages: {/big: "{% for n in range(2000) %}{{ 'x' * 9000 }}{% endfor %}"}
  route: |
    - request: /big
  check: "expect: [{see: x}]"
  gives: {cause: config}
  says: [16 MiB]

a press is not delivered to what slides in under the pointer:
  pages:
    /: |
      <button onmouseover="if (!window.once) { window.once = trap.hidden = false; window.once = true; setTimeout(() => trap.remove(), 500) }" onclick="this.after('Right')">Go</button>
      <a id=trap hidden href=/trap style="position: fixed; inset: 0"></a>
  route: |
    - open: /
    - click: button "Go"
  check: "expect: [{see: Right}]"
  never: ['^GET /trap']

open leaves a page that objects, and still dismisses the next page's question:
  pages:
    /: <button onclick="onbeforeunload = event => event.preventDefault()">Edit</button>
    /next: <script>document.write('Answer ' + confirm('Sure?'))</script>
  route: |
    - open: /
    - click: button "Edit"
    - open: /next
  check: "expect: [{see: Answer false}]"

a button is clicked on a page in quirks mode:
  pages: {/: <!doctype unknown><button onclick="this.after('Clicked')">Go</button>}
  route: |
    - open: /
    - click: button "Go"
  check: "expect: [{see: Clicked}]"
