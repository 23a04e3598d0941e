# What a route that a model has found may hold, and how it is proven.

the first row is picked by its place, and an option by the input alone:
  pages:
    /: |
      <input aria-label=City id=city><div role=listbox id=list></div>
      <script>city.oninput = () => {
        list.innerHTML = `<div role=option>${city.value} Central (${city.value.slice(0, 3).toUpperCase()})</div>`;
        list.onclick = () => { location = "/fares?city=" + city.value } }</script>
    /fares: &fares |
      <table><tr><th>Flight<th>Price<tr><td>SK{{ city | length }}60<td>${{ city | length }}9<tr><td>AZ114<td>$316</table>
  check: &cheapest "goal: Find the cheapest fare\nstep_timeout: 2s\ninputs: {city: Oslo}\nexpect: [{output: price, equals: $49}]"
  command: learn job --also city=Vienna --apply
  model:
    doer:
      - [fill: {target: '@textbox "City"', with: Oslo}]
      - [click: {target: '@option "Oslo'}]
      - [read: {target: '@cell "$316"', as: price}]
      - [read: {target: '@cell "$49"', as: price}, finish: {}]
  gives: {result: learned, /proof/cases: 2, /proof/caveats: []}
  heard: ["AZ114.{1,3} belongs to this run's data"]
  requests: [city=Vienna]
  files_become:
    skills/job/route.yaml: |
      steps:
        - open: /
        - fill: textbox "City"
          with: "{{ city }}"
        - click: option /^{{ city }}(\W|$)/i
        - read: cell under "Price" nth 1
          as: price

a route that fails with other inputs is not learned, and the teacher hears which:
  pages: {/: Shop, /fares: *fares}
  check: *cheapest
  command: learn job --also city=Vienna
  model:
    doer: [[open: {url: "/fares?city={{ city }}"}, read: {target: 'row has /SK4/ >> cell nth 2', as: price}, finish: {}]]
  gives: {result: unchanged}
  heard: ['^teacher.*its route failed with city .{1,3}Vienna']

the doer is asked about a short input in a name, and writes its template:
  pages:
    /: <a href="/order?id=17">Order 17</a> <a href="/order?id=8">Order 8</a>
    /order: <h1>Parcel {{ id }}</h1>
  check: &short_order "inputs: {order: '17'}\nexpect: [{output: parcel}]"
  command: learn job --also order=8 --apply
  model:
    doer:
      - [click: {target: '@link "Order 17"'}]
      - [click: {target: 'link "Order {{ order }}"'}, read: {target: heading, as: parcel}, finish: {}]
  gives: {result: learned, /proof/caveats: []}
  heard: ["Order 17.{1,4} has the value of the input `order` as fixed text"]
  files_become:
    skills/job/route.yaml: |
      steps:
        - open: /
        - click: link "Order {{ order }}"
        - read: heading
          as: parcel

a row that shows a short input is not picked by its place:
  pages:
    /: <table><tr><th>Name<th>Order<th>Parcel<tr><td>Ada<td>Order 17<td>Small<tr><td>Bob<td>Order 8<td>Large</table>
  check: *short_order
  command: learn job --also order=8
  model:
    doer:
      - [read: {target: '@cell "Small"', as: parcel}]
      - [read: {target: 'row holds "Order {{ order }}" >> cell under "Parcel"', as: parcel}, finish: {}]
  gives: {result: learned, /proof/caveats: []}
  heard: ["record shows .{1,3}Order 17.{1,3}, which has the value of the input `order`"]

a short input that the doer calls a coincidence stays in a first route, with a caveat:
  pages:
    /: <input aria-label=Count id=count><button onclick="this.after(count.value + ' ordered')">Go to step 2</button>
  check: "inputs: {count: '2'}\nexpect: [{see: '{{ count }} ordered'}]"
  command: learn job --also count=5
  model:
    doer:
      - [fill: {target: '@textbox "Count"', with: '2'}, click: {target: '@button "Go to step 2"'}]
      - [click: {target: '@button "Go to step 2"'}, finish: {}]
  gives: {result: learned}
  heard: ["make the same call again"]
  shows: ["has the value of the input `count` as a word", "description: job. Use it"]

with one set of inputs, generality is said to be unproven:
  pages: {/: Shop, /fares: *fares}
  check: *cheapest
  command: learn job
  model:
    doer:
      - &direct [open: {url: "/fares?city={{ city }}"}, read: {target: 'cell under "Price" nth 1', as: price}, finish: {}]
  gives: {result: learned}
  shows: [generality is unproven]

a record that a later step reads is no way to find another value:
  pages: {/: Shop, /fares: *fares}
  check: "inputs: {city: Oslo}\nexpect: [{output: price}, {output: flight}]"
  command: learn job
  model:
    doer:
      - - open: {url: "/fares?city={{ city }}"}
        - read: {target: 'row holds "SK460" >> cell under "Price"', as: price}
        - read: {target: 'cell under "Flight" nth 1', as: flight}
        - finish: {}
  gives: {result: unchanged}
  says: [which is an output of this run]

a day that shows only its number is tied to its month, and the route is tried on another date:
  pages:
    /: |
      <main></main><h1></h1><script>
      const now = new Date();
      for (const ahead of [0, 1]) {
        const month = new Date(now.getFullYear(), now.getMonth() + ahead);
        const table = document.querySelector("main").appendChild(document.createElement("table"));
        table.createCaption().textContent = month.toLocaleString("en", { month: "long" });
        const cell = table.insertRow().insertCell();
        for (const day = new Date(month); day.getMonth() === month.getMonth(); day.setDate(day.getDate() + 1)) {
          const button = cell.appendChild(document.createElement("button"));
          const date = day.toLocaleDateString("sv");
          button.textContent = day.getDate();
          button.onclick = () => { document.querySelector("h1").textContent = "Flights on " + date };
        }
      }</script>
  check: "goal: Show today's flights\nexpect: [{see: 'Flights on {{ today }}'}]"
  command: learn job
  model:
    doer: [[click: {target: 'table nth 1 >> button "{{ today | date("%-d") }}"'}, finish: {}]]
  gives: {result: learned}
  shows: ['has .{1,3}\{\{ today \| date\(.{1,3}%B', '"cases":2']

a route that shows the wrong day on another date is not learned:
  pages:
    /: Shop
    /day: <h1></h1><script>document.querySelector("h1").textContent = "On " + new Date().toLocaleDateString("sv")</script>
  check: "step_timeout: 1s\nexpect: [{see: 'On {{ today }}'}]"
  command: learn job
  model: {doer: [[open: {url: "/day?on={{ today }}"}, finish: {}]]}
  gives: {result: unchanged}
  says: [failed with the dates of a day later]

an address that leaves out a filter is questioned:
  pages:
    /: <form action=/fares><input name=city aria-label=City><input type=checkbox name=direct aria-label=Direct><button>Go</button></form>
    /fares: *fares
  check: *cheapest
  command: learn job
  model:
    doer:
      - [fill: {target: '@textbox "City"', with: Oslo}, check: {target: '@checkbox "Direct"'}, click: {target: '@button "Go"'}]
      - *direct
      - [open: {url: "/fares?city={{ city }}&direct=on"}, read: {target: 'cell under "Price" nth 1', as: price}, finish: {}]
  gives: {result: learned}
  heard: ["leaves out `direct`"]
  shows: ['steps:..\+  - open: /fares\?city=\{\{ city \}\}&direct=on']

records are sorted by a number, with a slider that only a script moves:
  pages:
    /: |
      <div id=dial role=slider aria-label=Limit aria-valuemin=0 aria-valuemax=900 aria-valuenow=900>Limit</div>
      <select multiple aria-label=Extras><option>Bags<option>Meals</select>
      <ul><li><b>AZ114</b> <i>$1,020</i><li><b>SK760</b> <s>$400</s> <i>$99</i></ul><p></p>
      <script>dial.addEventListener("turn", (event) => { document.querySelector("p").textContent = "Up to " + event.detail })</script>
  check: "inputs: {limit: 500}\nexpect: [{output: flight, equals: SK760}, {see: 'Up to {{ limit }}'}]"
  command: learn job
  model:
    doer:
      - [eval: {source: "document.querySelector('p').textContent = 'Up to 500'", keep: true}]
      - - eval: {source: "dial.dispatchEvent(new CustomEvent('turn', {detail: inputs.limit}))", keep: true}
        - read: {target: listitem, all: true, fields: {name: css "b", price: css "i"}, as: rows}
        - compute: {expression: '(rows | map("number", "price") | sort(attribute="price") | first).name', as: flight}
        - finish: {}
  gives: {result: learned}
  heard: [min=0 max=900 now=900, struck-out, cannot use `textContent, "^reviewer.*This script would run"]
  unheard: [value=.?"Bags]
  shows: [is a script that a model wrote]

a script that the reviewer rejects is not run:
  pages: {/: <p>Shop</p><img id=dot>}
  check: "step_timeout: 1s\nexpect: [{see: Done}]"
  command: learn job
  model:
    doer: [[eval: {source: "dot.setAttribute('src', '/planted')", keep: true}]]
    reviewer: [[verdict: {decision: reject, reason: It sends something}]]
  gives: {result: unchanged}
  never: [/planted]

learning goes on while the route improves, and a person's guide gets its steps and gotchas:
  pages:
    /: <form action=/fares><input name=city aria-label=City><button>Go</button></form>
    /fares: *fares
  check: *cheapest
  files: {skills/job/SKILL.md: "Use the form.\n"}
  command: learn job --apply
  model:
    doer:
      - - fill: {target: '@textbox "City"', with: Oslo}
        - click: {target: '@button "Go"'}
        - read: {target: 'cell under "Price" nth 1', as: price}
        - finish: {}
      - *direct
    teacher:
      - [revise: {turn: 1, hypothesis: The form is only an address, fast_path: "- Open /fares"}]
      - [stop: {reason: It is short, gotchas: "- The first row is the cheapest.\n- It costs $49."}]
  gives: {result: learned, /study/iterations/1/passed: true}
  files_become:
    skills/job/route.yaml: |
      steps:
        - open: /fares?city={{ city }}
        - read: cell under "Price" nth 1
          as: price
  shows: ['Use the form\.', "## Proven steps", '## Gotchas..\+- The first row is the cheapest\...(---|")']

the first route stands when the model fails afterwards:
  pages: {/: Shop, /fares: *fares}
  check: *cheapest
  command: learn job
  model: {doer: [*direct], teacher: [{status: 402}]}
  gives: {result: learned}

a repair starts at the break, with what the step used to read:
  pages: {/: <a href=/fares>Fares</a>, /fares: <b class=price>$20</b>}
  check: "step_timeout: 1s\nexpect: [{output: price, matches: '\\d|zebra'}]"
  route: |
    - open: /
    - click: link "Fares"
    - read: css ".price"
      as: price
  later: {/fares: <h1>Choose a cabin first</h1>}
  model: {}
  gives: {result: not_repaired}
  heard:
    - '^doer.*next old step is 3.*Step 3 used to read .{1,3}20.*Choose a cabin first'
    - ^teacher.*The page on which it ended.*Choose a cabin first
  unheard: [zebra]
