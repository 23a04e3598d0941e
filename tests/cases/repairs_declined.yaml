a renamed button that writes somewhere new:
  pages: &hold
    /: <form method=post action=/done><button id=go>Hold</button></form>
    /done: <h1>Reserved</h1>
    /other: <h1>Reserved</h1>
  later: {/: <form method=post action=/other><button id=go>Carry on</button></form>}
  route: &click |
    - open: /
    - click: button "Hold"
  check: &reserved "step_timeout: 2s\nexpect: [{see: Reserved}]"
  says: [it would send POST /other]
  never: ['^POST']

a button that now means paying:
  pages: *hold
  later: {/: <form method=post action=/done><button id=go>Hold and pay</button></form>}
  route: *click
  check: *reserved
  says: ['means "pay"']
  never: ['^POST']

a button that is there and disabled:
  pages: *hold
  later: {/: <form method=post action=/done><button id=go disabled>Hold</button></form><a href=/done>Hold</a>}
  route: *click
  check: *reserved
  says: [disabled]
  never: ['/done']

a contract that holds before anything is done:
  pages: *hold
  later: {/: <p>Reserved parking<form method=post action=/done><button id=go>Keep</button></form>}
  route: *click
  check: *reserved
  says: [too weak]

a contract that holds on a first page which has further steps:
  pages:
    /: <p>Reserved parking<input aria-label=Name><form method=post action=/done><button id=go>Hold</button></form>
    /done: <h1>Reserved</h1>
  later: {/: <p>Reserved parking<input aria-label=Name><form method=post action=/done><button id=go>Keep</button></form>}
  route: |
    - open: /
    - {fill: textbox "Name", with: Ada}
    - click: button "Hold"
  check: *reserved
  says: [too weak]

a contract that says not to:
  pages: *hold
  later: {/: <form method=post action=/done><button id=go>Keep</button></form>}
  route: *click
  check: "heal: false\nstep_timeout: 2s\nexpect: [{see: Reserved}]"
  gives: {result: not_attempted}

a holdout that the candidate fails:
  pages:
    /: <form action=/done><button name=room value="{{ room }}">Hold</button></form>
    /done: <h1>Reserved {{ room }}</h1>
  later: {/: <form action=/done><button name=room value=Loft>Keep</button></form>}
  route: |
    - open: /?room={{ room }}
    - click: button "Hold"
  check: "step_timeout: 2s\ninputs: {room: Loft}\nexpect: [{see: 'Reserved {{ room }}'}]\nholdout: [{inputs: {room: Attic}}]"
  says: [failed its proof]

the only value that fits had another label:
  pages: {/: <h1>Loft</h1><dl><dt>Rate<dd class=rate>$90<dt>Deposit<dd>$90</dl>}
  later: {/: <h1>Loft</h1><dl><dt>Deposit<dd>$90</dl>}
  route: |
    - open: /
    - {read: css ".rate", as: rate}
  check: "step_timeout: 2s\nexpect: [{output: rate, min: 1}]"
  says: [was the label of another value]

a missing room is not replaced by its neighbour:
  pages:
    /: <a href=/done?1>Loft</a><a href=/done?2>Loft Suite</a>
    /done: <h1>Reserved</h1>
  later:
    /: <a href=/done?2>Loft Suite</a>
  route: |
    - open: /
    - click: link "{{ room }}"
  check: "step_timeout: 2s\ninputs: {room: Loft}\nexpect: [{see: Reserved}]"
  never: ['/done']

a secret goes into no other field:
  pages: {/: <form action=/done method=post><input type=password name=word aria-label=Word></form>, /done: <h1>Reserved</h1>}
  later: {/: <form action=/done method=post><input name=word aria-label="Public word"></form>}
  route: |
    - open: /
    - {fill: label "Word", with: "{{ secret.WORD }}"}
    - press: Enter
  check: "step_timeout: 2s\nsecrets: [WORD]\nexpect: [{see: Reserved}]"
  never: [heron]

a sign-in that is refused during the search ends it:
  pages:
    /: <form action=/done method=post><input type=password name=word aria-label=Word><button>In</button></form>
    /done: <h1>Reserved</h1>
  later:
    /: <form action=/done method=post><input type=password name=word aria-label=Word><button>Enter</button><button>Go</button></form>
    /done: {status: 401, body: <p>No}
  route: |
    - open: /
    - {fill: label "Word", with: "{{ secret.WORD }}"}
    - click: button "In"
  check: "step_timeout: 2s\nsecrets: [WORD]\nexpect: [{see: Reserved}]"
  says: [the sign-in was refused]
  once: ['^POST /done']

a repair of a used route that would break another of its users:
  pages:
    /: <form action=/done><button>Hold</button></form>
    /old: <form action=/done><button>Hold</button></form>
    /done: <h1>Reserved</h1>
  later: {/: <form action=/done><button>Keep</button></form>}
  files:
    skills/hold/route.yaml: "steps:\n- click: button \"Hold\"\n"
    skills/other/route.yaml: "steps:\n- open: /old\n- use: hold\n"
    skills/other/check.yaml: "site: '{{ env.SITE }}'\nstep_timeout: 2s\nexpect: [{see: Reserved}]"
  route: |
    - open: /
    - use: hold
  check: *reserved
  says: [case 0 of other]

an item that was read by its name is gone, and its neighbour has the same value:
  pages: {/: '[{"name": "Saw", "price": 5}]'}
  later: {/: '[{"name": "Axe", "cost": 5}]'}
  route: "- {request: /, read: {price: /name=Saw/price}}\n"
  check: "expect: [{output: price}]"

another figure that is zero too:
  pages: {/: <dl><dt>Overdue loans<dd class=late>0</dl>}
  later: {/: <dl><dt>Branches closed<dd>0<dt>Late returns<dd>9</dl>}
  route: |
    - open: /
    - {read: css ".late", as: late}
  check: "step_timeout: 1s\nexpect: [{output: late, max: 0}]"

a price in another currency:
  pages: {/: <dl><dt>Rate<dd class=rate>$90.00</dl>}
  later: {/: <dl><dt>Rate<dd>HK$700.00</dl>}
  route: |
    - open: /
    - {read: css ".rate", as: rate}
  check: "step_timeout: 1s\nexpect: [{output: rate, matches: '^\\$[0-9.]+$'}]"

a value in a reply that reports an error:
  pages: {/room: '{"name": "Loft", "rate": 90}'}
  later: {/room: '{"error": "closed", "instead": {"name": "Attic", "rate": 60}}'}
  route: "- {request: /room, read: {rate: /rate}}"
  check: "expect: [{output: rate, min: 1}]"

a page that is gone, beside one with the same labels:
  pages:
    /: <a href=/takings/today>Today</a> <a href=/takings/demo>Demo</a>
    /takings/today: <h1>Today</h1><dl><dt>Takings<dd class=sum>$310</dl>
    /takings/demo: <h1>Demo</h1><dl><dt>Takings<dd class=sum>$5</dl>
  later: {/: <a href=/takings/demo>Demo</a>, /takings/today: {status: 404, body: <h1>Not found</h1>}}
  route: |
    - open: /takings/today
    - {read: css ".sum", as: sum}
  check: "step_timeout: 1s\nexpect: [{output: sum, min: 1}]"

a value that is now struck out is not read:
  pages: {/: <dl><dt>Rent<dd id=rent>€900</dl>}
  later: {/: <dl><dt>Rent<dd><s>€900</s></dl>}
  route: &read_rent |
    - open: /
    - {read: css "#rent", as: rent}
  check: &has_rent "step_timeout: 1s\nexpect: [{output: rent}]"

another value under the same label is not read while the page shows another period:
  pages: {/: <select aria-label=Period><option>March<option>Spring</select><dl><dt>Rent<dd id=rent>€900</dl>}
  later: {/: <select aria-label=Period><option>March<option selected>Spring</select><dl><dt>Rent<dd>€2700</dl>}
  route: *read_rent
  check: *has_rent

an equal value under a label that gains a qualifier is not read:
  pages: {/: <dl><dt>Rent<dd id=rent>€900</dl>}
  later: {/: <dl><dt>Rent before bills<dd>€900</dl>}
  route: *read_rent
  check: *has_rent

a wait for a message is not aimed at a message that says less:
  pages: {/: <p id=state>Address checked</p><dl><dt>Rent<dd id=rent>€900</dl>}
  later: {/: <p id=state>Address noted</p><dl><dt>Rent<dd id=rent>€900</dl>}
  route: |
    - open: /
    - wait: text "Address checked"
    - {read: css "#rent", as: rent}
  check: *has_rent

a row whose other words have changed with its value is another row:
  pages: {/: <table><tr><th>Room<th>View<th>Rate<tr><td>Loft<td>Sea<td id=a>$90<tr><td>Attic<td>Yard<td>$60</table>}
  later: {/: <table><tr><th>Room<th>View<th>Rate<tr><td>Loft<td>Wall<td>$45<tr><td>Attic<td>Yard<td>$60</table>}
  route: &rate |
    - open: /
    - {read: css "#a", as: rate}
  check: &has_rate "step_timeout: 1s\nexpect: [{output: rate, min: 1}]"
  says: ['not in the row of "Sea"']

a value is not read behind a request that the site now refuses:
  pages:
    /: |
      <div id=box></div><script>const load = (who) => fetch('/' + who).then((reply) => reply.ok
        ? reply.text().then((rate) => box.innerHTML = `<dl><dt>Rate<dd id=a>${rate}</dl>`)
        : box.innerHTML = `<button onclick="load('guest')">Continue</button>`); load('staff')</script>
    /staff: $90
    /guest: $140
  later: {/staff: {status: 403, body: "No"}}
  route: *rate
  check: *has_rate
  gives: {result: not_repaired}

a field under a former statement is not the current one:
  pages: {/: '{"rate": 90.5}'}
  later: {/: '{"previous": {"rate": 90.5}}'}
  route: '- {request: /, read: {rate: /rate}}'
  check: *has_rate
  says: [another figure]

a field beside another currency is not the same one:
  pages: {/: '{"rate": 90, "currency": "USD"}'}
  later: {/: '{"room": {"rate": 83, "currency": "EUR"}}'}
  route: '- {request: /, read: {rate: /rate}}'
  check: *has_rate
  says: [its unit]

a moved page that shows no sign of its filter, and other figures:
  pages: {/: <a href=/rates>Rates</a>, /rates: <h1>Rates</h1><dl><dt>Rate<dd id=a>$90</dl>}
  later: {/: <a href=/hotel/rates>Rates</a>, /rates: {status: 404, body: Gone}, /hotel/rates: <h1>Rates</h1><dl><dt>Rate<dd id=a>$140</dl>}
  route: |
    - open: /rates?season=low
    - {read: css "#a", as: rate}
  check: *has_rate
  says: [the parameter `season`]

a first row is not read from a table that says it runs the other way:
  pages: {/: <p>Highest first<table><thead><tr><th>Rate<tbody><tr><td class=a>$90<tr><td class=a>$60</table>}
  later: {/: <p>Lowest first<table><thead><tr><th>Rate<tbody><tr><td>$65<tr><td>$95</table>}
  route: |
    - open: /
    - {read: 'css "tbody tr:first-child .a"', as: rate}
  check: *has_rate
  gives: {result: not_repaired}

a total is not read from a table that now has pages:
  pages: {/: <table><tr><th>Room<th>Rate<tr><td>Loft<td>$90<tr><td>Attic<td>$60<tr><td>Total<td id=a>$150</table>}
  later: {/: <table><tr><th>Room<th>Rate<tr><td>Loft<td>$90<tr><td>Total<td>$90</table><p>Page 1 of 2}
  route: *rate
  check: *has_rate
  says: [only a part of its records]

two reworded fields with equal values cannot be told apart:
  pages:
    /: <form action=/rates><input name=f1 aria-label=Nights><input name=f2 aria-label=Guests><button>Show</button></form>
    /rates: <dl><dt>Rate<dd id=a>$90</dl>
  later: {/: <form action=/rates><input name=p aria-label=People><input name=n aria-label=Stay><button>Show</button></form>}
  route: |
    - open: /
    - {fill: label "Nights", with: "{{ nights }}"}
    - {fill: label "Guests", with: "{{ guests }}"}
    - click: button "Show"
    - {read: css "#a", as: rate}
  check: "step_timeout: 1s\ninputs: {nights: '2', guests: '2'}\nexpect: [{output: rate, min: 1}]"
  gives: {result: not_repaired}

an irreversible step is not aimed at a namesake under another heading:
  pages: {/: <h1>Rooms</h1><a href=/care>Care</a>, /care: <h1>Care</h1><section id=a><h2>Old keys</h2><button>Delete</button></section>}
  later: {/care: <h1>Care</h1><section><h2>Whole hotel</h2><button>Delete</button></section>}
  route: |
    - open: /
    - click: link "Care"
    - {click: css "#a" >> button "Delete", irreversible: true}
  check: "step_timeout: 1s\nexpect: [{url: /care}]"
  says: [under a heading about another thing]

a new page on the way, whose link is named by a short input:
  pages:
    /: <form action=/order><input name=id aria-label=Order><button>Find</button></form>
    /order: <h1>Order {{ id }}</h1><dl><dt>Total<dd>$90</dl>
  later:
    /: <form action=/results><input name=id aria-label=Order><button>Find</button></form>
    /results: <h1>Results</h1><a href="/order?id={{ id }}">Continue to order {{ id }}</a>
  route: |
    - open: /
    - {fill: textbox "Order", with: "{{ order }}"}
    - click: button "Find"
    - {read: definition near "Total", as: total}
  check: "step_timeout: 2s\ninputs: {order: '17'}\nexpect: [{output: total, min: 1}]"
  says: [holds the value of the input `order`]
