text that is only in its field is not seen:
  pages:
    /: <textarea aria-label=Note></textarea><div contenteditable aria-label=Title role=textbox></div><button>Save</button>
  route: &save |
    - open: /
    - {fill: textbox "Title", with: Water the ferns}
    - click: button "Save"
  check: &saved "step_timeout: 1s\nexpect: [{see: Water the ferns}]"
  gives: {cause: wrong_result}

it is seen once a request has carried it:
  pages:
    /: |
      <div id=title contenteditable aria-label=Title role=textbox></div>
      <button onclick="fetch('/save', {method: 'POST', body: JSON.stringify({title: document.getElementById('title').innerText})})">Save</button>
    /save: ok
  route: *save
  check: *saved

but not if the site refused that request:
  pages:
    /: |
      <input id=field aria-label=Title>
      <button onclick="fetch('/save', {method: 'POST', body: field.value})">Save</button>
    /save: {status: 400}
  route: *save
  check: *saved
  gives: {verdict: fail}

nor if all that went out is a beacon:
  pages:
    /: <input aria-label=Title><button onclick="navigator.sendBeacon('/count', new Blob(['click']))">Save</button>
    /count: ok
  route: *save
  check: *saved
  gives: {cause: wrong_result}

a preview sees the form that it stops before sending:
  pages:
    /: <form method=post><input aria-label=Title><button>Save</button></form>
  route: |
    - open: /
    - {fill: textbox "Title", with: Water the ferns}
    - {click: button "Save", irreversible: true}
  check: *saved
  never: [^POST]

a contract that holds on the first page gets a warning:
  pages:
    /: <h1>Ferns</h1><a href=/care>Care</a>
    /care: <h1>Ferns</h1><p>Water weekly
  route: &browse |
    - open: /
    - click: link "Care"
  check: "expect: [{see: Ferns}]"
  gives: {warnings: [weak_contract]}

one that needs the last page gets none:
  pages:
    /: <h1>Ferns</h1><a href=/care>Care</a>
    /care: <h1>Ferns</h1><p>Water weekly
  route: *browse
  check: "expect: [{see: Ferns}, {see: Water weekly}]"
  gives: {warnings: []}
