# Lists of records, `compute`, `if` and `tab`.

records are read from every page, and computed with:
  pages: &ferries
    /: <table><tr><th>Ferry<th>Fare<tr><td>Puffin<td>£1,050<tr><td>Tern<td>£98.50</table><a href=/two>Later</a>
    /two: <table><tr><th>Ferry<th>Fare<tr><td>Gannet<td>£120</table><a href=/two aria-disabled=true>Later</a>
  route: &fares |
    - open: /
    - read: row
      all: true
      fields: {ferry: 'cell under "Ferry"', fare: 'cell under "Fare"'}
      next: link "Later"
      empty: text "No sailings"
      as: fares
    - compute: fares | map(attribute="fare") | map("number") | sum
      as: total
  check: &any_total "step_timeout: 1s\nexpect: [{output: total, min: 0}]"
  gives:
    outputs:
      fares: [{ferry: Puffin, fare: "£1,050"}, {ferry: Tern, fare: £98.50}, {ferry: Gannet, fare: £120}]
      total: 1268.5

a list that says it is empty has no members:
  pages: {/: <table><tr><th>Ferry<th>Fare<tr><td colspan=2>No sailings</table>}
  route: *fares
  check: *any_total
  gives: {outputs: {fares: [], total: 0}}

a list with too many pages fails:
  pages: {/: '<ul><li>Item {{ page | default(0) }}</ul><a href="/?page={{ page | default(0) | int + 1 }}">Later</a>'}
  route: |
    - open: /
    - {read: listitem, all: true, next: link "Later", max_pages: 3, as: items}
  check: "expect: [{output: items}]"
  gives: {cause: wrong_result}
  says: [more than 3 pages]

a list whose pager was renamed is not cut short:
  pages: {/: <table><tr><th>Ferry<th>Fare<tr><td>Puffin<td>£1</table><a href=/two>Next page</a>}
  route: *fares
  check: *any_total
  gives: {cause: drift, step: 2}

a renamed column of records is repaired:
  pages: *ferries
  later:
    /: <table><tr><th>Ferry<th>Ticket<tr><td>Puffin<td>£1,050<tr><td>Tern<td>£98.50</table><a href=/two>Later</a>
    /two: <table><tr><th>Ferry<th>Ticket<tr><td>Gannet<td>£120</table><a href=/two aria-disabled=true>Later</a>
  route: *fares
  check: *any_total
  becomes: |
    - open: /
    - read: row
      all: true
      fields: {ferry: 'cell under "Ferry"', fare: 'cell under "Ticket"'}
      next: link "Later"
      empty: text "No sailings"
      as: fares
    - compute: fares | map(attribute="fare") | map("number") | sum
      as: total

a column of other values does not replace one that is gone:
  pages: *ferries
  later:
    /: <table><tr><th>Ferry<th>Deposit<tr><td>Puffin<td>£105<tr><td>Tern<td>£9.85</table><a href=/two>Later</a>
    /two: <table><tr><th>Ferry<th>Deposit<tr><td>Gannet<td>£12</table>
  route: *fares
  check: *any_total

an if waits for the page to settle:
  pages:
    /: <script>fetch("/who").then(() => document.body.innerHTML = `<button onclick="this.after('Inside')">Enter</button>`)</script><p>Hello
    /who: {delay_ms: 600, body: nobody}
  route: &door |
    - open: /
    - if: button "Enter"
      then:
        - click: button "Enter"
      else:
        - click: button "Resume"
  check: &inside "step_timeout: 3s\nexpect: [{see: Inside}]"

an if takes its else:
  pages: {/: <button onclick="this.after('Inside')">Resume</button>}
  route: *door
  check: *inside

a step in a branch is repaired in its place:
  pages: {/: <form action=/in><button>Resume</button></form>, /in: <h1>Inside}
  later: {/: <form action=/in><button>Resume session</button></form>}
  route: *door
  check: *inside
  becomes: |
    - open: /
    - if: button "Enter"
      then:
        - click: button "Enter"
      else:
        - click: button "Resume session"

a preview stops at an irreversible step in a branch:
  pages: {/: <p>Inside</p><button onclick="fetch('/pay')">Pay</button>}
  route: |
    - open: /
    - if: button "Pay"
      then: [{click: button "Pay", irreversible: true}]
    - open: /receipt
  check: *inside
  never: [/pay, /receipt]

tabs are switched and closed:
  pages:
    /: <h1>Order</h1><a href=/invoice target=_blank>Invoice</a>
    /invoice: <h1>Invoice 7
  route: |
    - open: /?start
    - click: link "Invoice"
    - tab: /start/
    - {read: heading, as: first}
    - tab: /invoice/
    - {read: heading, as: second}
    - tab: close
  check: "expect: [{url: start}]"
  gives: {outputs: {first: Order, second: Invoice 7}}

two reads into one output are refused:
  route: |
    - open: /
    - {read: heading, as: title}
    - {read: link, as: title}
  check: *inside
  gives: {cause: config}
  says: [already gives the output]

a key with no value is refused before anything is pressed:
  route: |
    - open: /
    - click: button "Pay"
      irreversible:
  check: *inside
  gives: {cause: config}
  says: ["`irreversible` has no value"]
  never: [.]

a hash that cuts a value short is refused:
  route: "- open: /\n"
  check: "expect:\n  - see: Order #77"
  gives: {cause: config}
  says: [cuts the value short]

a model writes records, a formula and a condition:
  pages:
    /: <button onclick="this.remove()">Dismiss</button><table><tr><th>Ferry<th>Fare<tr><td>Puffin<td>£7<tr><td>Tern<td>£5</table>
  check: "goal: Find the lowest fare\nexpect: [{output: lowest, equals: '5'}]"
  command: learn job --apply
  model:
    doer:
      - [if: {target: '@button "Dismiss"'}, click: {target: '@button "Dismiss"'}, end_if: {}]
      - - read: {target: row, all: true, fields: {fare: 'cell under "Fare"'}, as: fares}
        - compute: {expression: 'fares | map(attribute="fare") | map("number") | min', as: lowest}
        - finish: {}
  gives: {result: learned}
  shows: ['if: button', 'fare: .?cell under', 'compute: fares']

a sum of money has no float error:
  pages: {/: <ul><li>$0.10<li>$0.20</ul>}
  route: |
    - open: /
    - {read: listitem, all: true, as: fees}
    - {compute: fees | map("number") | sum, as: total}
  check: "expect: [{output: total, max: 0.3}]"

a request is repeated while a value that is expected is null:
  pages:
    /job:
      body: '{"file": {% if asked %}"report.csv"{% else %}null{% endif %}}'
      headers: {set-cookie: asked=1}
  route: "- {request: /job, read: {file: /file}}\n"
  check: "expect: [{output: file, equals: report.csv}]"

a last page with the rows of the one before is not lost in silence:
  pages: {/: <ul><li>Paid</ul><a href=/two>Later</a>, /two: <ul><li>Paid</ul>}
  route: |
    - open: /
    - {read: listitem, all: true, next: link "Later", as: states}
  check: "step_timeout: 1s\nexpect: [{output: states}]"
  gives: {cause: wrong_result}
  says: [the same rows again]

nor is one that reuses the same elements:
  pages:
    /: |
      <ul><li>Paid</ul><p id=place>Page 1</p>
      <button onclick="place.textContent = 'Page 2'; disabled = true">Later</button>
  route: &later |
    - open: /
    - {read: listitem, all: true, next: button "Later", as: states}
  check: "step_timeout: 1s\nexpect: [{output: states}]"
  gives: {cause: wrong_result}
  says: [the same rows again]

a pager that only finds that there is no more ends the list:
  pages: {/: <ul><li>Paid</ul><p>Page 1</p><button onclick="disabled = true">Later</button>}
  route: *later
  check: "step_timeout: 1s\nexpect: [{output: states}]"
  gives: {outputs: {states: [Paid]}}
