a renamed button, with comments and SKILL.md kept in step:
  pages:
    /: <form action=/done><button>Reserve</button></form><button>Help</button>
    /done: <h1>Reserved</h1>
  later: {/: <form action=/done><button>Hold it for me</button></form><button>Help</button>}
  files: {skills/job/SKILL.md: Press "Reserve". Reserve early.}
  route: |
    - open: /
    - click: 'button "Reserve"'  # the blue one
  check: &reserved "step_timeout: 2s\nexpect: [{see: Reserved}]"
  becomes: |
    - open: /
    - click: 'button "Hold it for me"'  # the blue one
  files_become: {skills/job/SKILL.md: Press "Hold it for me". Reserve early.}

a twin needs a scope:
  pages:
    /: <form action=/done aria-label=Room><button>Book</button></form>
    /done: <h1>Reserved</h1>
  later: {/: <form action=/spa aria-label=Spa><button>Book</button></form><form action=/done aria-label=Room><button>Book</button></form>}
  route: |
    - open: /
    - click: button "Book"
  check: *reserved
  becomes: |
    - open: /
    - click: form "Room" >> button "Book"
  never: ['^GET /spa']

a link moves into a menu that is built when it opens:
  pages:
    /: <a href=/done>My rooms</a>
    /done: <h1>Reserved</h1>
  later:
    /: <button aria-haspopup=menu onclick="this.insertAdjacentHTML('afterend', '<a role=menuitem href=/done>My rooms</a>')">More</button>
  route: |
    - open: /
    - click: link "My rooms"
  check: *reserved
  becomes: |
    - open: /
    - click: button "More"
    - click: menuitem "My rooms"

a select becomes radios, and the input stays a template:
  pages:
    /: <form action=/done><select name=bed aria-label=Bed><option>Twin<option>King</select><button>Go</button></form>
    /done: <h1>Reserved {{ bed }}</h1>
  later:
    /: <form action=/done><label><input type=radio name=bed value=Twin>Twin</label><label><input type=radio name=bed value=King>King</label><button>Go</button></form>
  route: |
    - open: /
    - select: label "Bed"
      with: "{{ bed }}"
    - click: button "Go"
  check: &bed "step_timeout: 2s\ninputs: {bed: King}\nexpect: [{see: 'Reserved {{ bed }}'}]"
  becomes: |
    - open: /
    - check: radio "{{ bed }}"
    - click: button "Go"

radios become a select:
  pages:
    /: <form action=/done><label><input type=radio name=bed value=Twin>Twin</label><label><input type=radio name=bed value=King>King</label><button>Go</button></form>
    /done: <h1>Reserved {{ bed }}</h1>
  later:
    /: <form action=/done><select name=bed aria-label=Bed><option>Twin<option>King</select><button>Go</button></form>
  route: |
    - open: /
    - check: radio "{{ bed }}"
    - click: button "Go"
  check: *bed
  becomes: |
    - open: /
    - select: combobox "Bed"
      with: "{{ bed }}"
    - click: button "Go"

columns are reordered and the values have changed:
  pages: {/: <table><tr><th>Room<th>Beds<th>Rate<tr><td>Attic<td>1<td>$70<tr id=Loft><td>Loft<td>2<td>$90</table>}
  later: {/: <table><tr><th>Room<th>Rate<th>Beds<tr><td>Attic<td>$75<td>1<tr id=Loft><td>Loft<td>$95<td>2</table>}
  route: |
    - open: /
    - read: css "#{{ room }} td:nth-child(3)"
      as: rate
  check: "step_timeout: 2s\ninputs: {room: Loft}\nexpect: [{output: rate, min: 50}]"
  becomes: |
    - open: /
    - read: row holds "{{ room }}" >> cell under "Rate"
      as: rate

a JSON field and its address move:
  pages: {/v1/rooms/7: '{"free": 3, "total": 9}'}
  later:
    /v1/rooms/7: {status: 410, body: '{"error": "Use /v2/rooms/7 now."}'}
    /v2/rooms/7: '{"room": {"total": 9, "vacant": 3}}'
  route: |
    - request: /v1/rooms/{{ room }}
      read: {free: /free}
  check: "inputs: {room: 7}\nexpect: [{output: free, min: 1}]"
  becomes: |
    - request: /v2/rooms/{{ room }}
      read: {free: /room/vacant}

with no baseline the route's own words will do:
  no_baseline: true
  pages: {/done: <h1>Loft</h1><dl><dt>Deposit<dd>$20<dt>Rate<dd>$90</dl>}
  later: {/: <a href=/done>Rooms</a><a href=/spa>Spa</a>}
  route: |
    - open: /
    - click: button "Rooms"
    - read: css ".rate"
      as: rate
  check: "step_timeout: 2s\nexpect: [{output: rate, min: 1}]"
  becomes: |
    - open: /
    - click: link "Rooms"
    - read: definition near "Rate"
      as: rate

a break in a used route is repaired there:
  pages:
    /: <form action=/done><button>Enter</button></form>
    /done: <h1>Reserved</h1>
  later: {/: <form action=/done><button>Come in</button></form>}
  files:
    skills/enter/route.yaml: "steps:\n- open: /\n- click: button \"Enter\"\n"
    skills/other/route.yaml: "steps:\n- use: enter\n- open: /done?other\n"
    skills/other/check.yaml: "site: '{{ env.SITE }}'\nstep_timeout: 2s\nexpect: [{url: other}]"
  route: |
    - use: enter
  check: *reserved
  files_become: {skills/enter/route.yaml: "steps:\n- open: /\n- click: button \"Come in\"\n"}
  requests: ['^GET /done\?other']

of two reworded neighbours, each goes with its old self:
  pages:
    /: <a href=javascript:; onclick="said.append('All')">Add all</a> <a href=javascript:; onclick="said.append('One')">Add</a><p id=said>
  later:
    /: <form><button type=button onclick="said.append('All')">Add all rooms</button></form> <form><button type=button onclick="said.append('One')">Add room</button></form><p id=said>
  route: |
    - open: /
    - click: link "Add"
    - read: paragraph
      as: added
  check: "step_timeout: 2s\nexpect: [{output: added}]"
  becomes: |
    - open: /
    - click: button "Add room"
    - read: paragraph
      as: added

a field's name is the same in another style:
  pages:
    /: <form action=/done><input id=guests name=guest_count aria-label=Guests></form>
    /done: <h1>Reserved</h1>
  later: {/: <div><form action=/done><input name=guestCount aria-label="Party size"></form></div>}
  route: |
    - open: /
    - fill: css "#guests"
      with: 2
    - press: Enter
  check: *reserved
  becomes: |
    - open: /
    - fill: textbox "Party size"
      with: 2
    - press: Enter

a form is rebuilt, and its one button sends what the old one did:
  pages:
    /: <form method=post action=/done><input name=guest aria-label=Guest><button>Start booking</button></form>
    /done: <h1>Reserved</h1>
  later:
    /: |
      <div style="margin: 300px 500px"><form onsubmit="event.preventDefault(); fetch('/done', {method: 'POST', body: new FormData(this)}).then(() => this.after('Reserved'))">
      <input name=guest aria-label=Guest><p><input type=submit value=Go style="width: 300px"></form></div>
  route: |
    - open: /
    - {fill: label "Guest", with: Ada}
    - click: button "Start booking"
  check: *reserved
  becomes: |
    - open: /
    - {fill: label "Guest", with: Ada}
    - click: button "Go"

a list keeps the pattern that chose its members:
  pages: {/: <ul><li><a href=/1>a.pdf</a><li><a href=/2>b.pdf</a></ul>}
  later: {/: <ul><li class=file><span>a.pdf</span><li class=file><span>b.pdf</span></ul>}
  route: |
    - open: /
    - {read: link /pdf$/, all: true, as: files}
  check: "step_timeout: 2s\nexpect: [{output: files, contains: a.pdf}]"
  becomes: |
    - open: /
    - {read: text /pdf$/, all: true, as: files}

a read that names its value stays in its place, so the same number elsewhere will not do:
  pages: {/: "<dl><dt>Workers<dd class=workers><b>{{ n }}</b></dl><p>Waiting <b>7</b>"}
  later: {/: "<div><p>Workers</p><span>{{ n }}</span></div><div><p>Waiting</p><span>7</span></div>"}
  route: |
    - open: /?n={{ count }}
    - read: css ".workers" >> text "{{ count }}"
      as: now
  check: "inputs: {count: 13}\nstep_timeout: 1s\nexpect: [{output: now}]"
  becomes: |
    - open: /?n={{ count }}
    - read: css "span" near "Workers"
      pattern: '(?i)^{{ count }}$'
      as: now

a link became a button with a longer name, among others like it, and kept the stem of its id:
  pages:
    /: <a href=# id=pets_add_link onclick="out.textContent='Pets added'">Add</a> <a href=# id=toys_add_link>Add</a><p id=out>
  later:
    /: |
      <button id=pets_add_all>Add all pets</button><button id=pets_add onclick="out.textContent='Pets added'">Add chosen pets</button>
      <button id=toys_add>Add chosen toys</button><p id=out>
  route: "- open: /\n- click: link \"Add\" nth 1\n"
  check: "step_timeout: 1s\nexpect: [{see: Pets added}]"
  becomes: "- open: /\n- click: button \"Add chosen pets\"\n"

an item is not named by a role that only the current one has:
  pages:
    /: <ul><li><a href=/saw>Saw</a><li><a href=/awl>Awl</a></ul>
    /saw: <h1>About the Saw</h1>
  later:
    /: <ul><li><span role=button tabindex=0 onclick="location = '/saw'">Saw</span><li><span onclick="location = '/awl'">Awl</span></ul>
  route: |
    - open: /
    - click: link "{{ part }}"
  check: "step_timeout: 2s\ninputs: {part: Saw}\nexpect: [{see: 'About the {{ part }}'}]"
  becomes: |
    - open: /
    - click: text "{{ part }}"

a value in a column is read from its cell, and not from today's link in it:
  pages: {/: <table><tr><th>Page<th>State<tr><td>Prices<td><a class=tag href=/a>Live</a><tr><td>Plans<td><i class=tag>Draft</i></table>}
  later: {/: <table><tr><th>Page<th>State<tr><td>Prices<td><a class=pill href=/a>Live</a><tr><td>Plans<td><i class=pill>Draft</i></table>}
  route: |
    - open: /
    - read: row has "{{ page }}" >> css ".tag"
      as: state
  check: "step_timeout: 1s\ninputs: {page: Prices}\nexpect: [{output: state}]"
  becomes: |
    - open: /
    - read: row has "{{ page }}" >> cell under "State"
      as: state

a reworded option is found by the value that it sends:
  pages:
    /: <form action=/done><select name=room aria-label=Room><option value=a>Attic<option value=b>Sea view</select><button>Go</button></form>
    /done: <h1>Reserved</h1>
  later:
    /: <form action=/done><select name=room aria-label=Room><option value=a>Attic<option value=c>Sea view suite<option value=b>Oceanfront</select><button>Go</button></form>
  route: |
    - open: /
    - {select: label "Room", with: Sea view}
    - click: button "Go"
  check: *reserved
  becomes: |
    - open: /
    - {select: label "Room", with: Oceanfront}
    - click: button "Go"

a target by position goes back to its link, although a later step is what fails:
  pages:
    /: <nav><a href=/help>Help</a> <a href=/rooms>Rooms</a></nav>
    /rooms: <h1>Rooms</h1><a href=/done>Loft</a>
    /news: <h1>News</h1>
    /done: <h1>Reserved</h1>
  later: {/: <nav><a href=/help>Help</a> <a href=/news>News</a> <a href=/rooms>Rooms</a></nav>}
  route: |
    - open: /
    - click: css "nav a:nth-child(2)"
    - click: link "Loft"
  check: *reserved
  becomes: |
    - open: /
    - click: link "Rooms"
    - click: link "Loft"

a row is followed when its table is sorted and its ids change:
  pages:
    /: <table><tr><td>Attic<td><a id=r1 href=/done?room=attic>Hold</a><tr><td>Loft<td><a id=r2 href=/done?room=loft>Hold</a></table>
    /done: <h1>Reserved</h1>
  later:
    /: <table><tr><td>Loft<td><a id=r8 href=/done?room=loft>Hold</a><tr><td>Attic<td><a id=r9 href=/done?room=attic>Hold</a></table>
  route: |
    - open: /
    - click: css "#r2"
  check: *reserved
  never: [room=attic]
  becomes: |
    - open: /
    - click: row holds "Loft" >> link "Hold"

a doubled search box is judged by the parameter that it sends:
  pages: {/: <form action=/done><input name=q></form>, /done: "<h1>Reserved {{ q }}</h1>"}
  later: {/: <header><form action=/letters><input name=mail></form></header><main><form action=/done><input name=q></form></main>}
  route: |
    - open: /
    - {fill: textbox, with: Loft}
    - press: Enter
  check: *reserved
  never: [/letters]
  becomes: |
    - open: /
    - {fill: 'css "input[name=''q'']"', with: Loft}
    - press: Enter

a target by position keeps its position, and does not name today's first row:
  pages: {/: <table><thead><tr><th>Room<th>Rate<tbody><tr><td>Attic<td>$60<tr><td>Loft<td>$90</table>}
  later: {/: <table><thead><tr><th>Room<th>Beds<th>Rate<tbody><tr><td>Attic<td>1<td>$60<tr><td>Loft<td>2<td>$90</table>}
  route: |
    - open: /
    - {read: 'css "tbody tr:first-child td:nth-child(2)"', as: rate}
  check: &has_rate "step_timeout: 2s\nexpect: [{output: rate, matches: '^\\$'}]"
  becomes: |
    - open: /
    - {read: 'cell under "Rate" nth 1', as: rate}

a label may say what its value always was:
  pages: {/: <dl><dt>Rate<dd id=a>$90.50<dt>Tax<dd>$8.00</dl>}
  later: {/: <dl><dt>Net rate<dd>$90.50<dt>Tax<dd>$8.00</dl>}
  route: |
    - open: /
    - {read: css "#a", as: rate}
  check: *has_rate
  becomes: |
    - open: /
    - {read: definition near "Net rate", as: rate}

a submit button sends its reworded caption:
  pages: {/: <form method=post action=/done><input type=submit name=commit value=Hold></form>, /done: <h1>Reserved</h1>}
  later: {/: <form method=post action=/done><input type=submit name=commit value="Hold room"></form>}
  route: |
    - open: /
    - click: button "Hold"
  check: *reserved
  becomes: |
    - open: /
    - click: button "Hold room"

a reworded option of a drawn list is found by the write that it leads to:
  pages:
    /: |
      <form method=post action=/done><input type=hidden name=bed>
      <div role=listbox aria-label=Bed onclick="this.previousElementSibling.value = event.target.id">
      <p role=option id=single>One guest<p role=option id=double>Couple</div><button>Hold</button></form>
    /done: <h1>Reserved</h1>
  later:
    /: |
      <form method=post action=/done><input type=hidden name=bed>
      <div role=listbox aria-label=Bed onclick="this.previousElementSibling.value = event.target.id">
      <p role=option id=single>Solo<p role=option id=double>Pair</div><button>Hold</button></form>
  route: |
    - open: /
    - {select: listbox "Bed", with: Couple}
    - click: button "Hold"
  check: *reserved
  never: [bed=single]
  becomes: |
    - open: /
    - {select: listbox "Bed", with: Pair}
    - click: button "Hold"

a value has moved into its label's text:
  pages: {/: <dl><dt>View<dd id=view>Harbour</dl>}
  later: {/: '<ul><li class=view>View: Harbour<li>Floor: Second</ul>'}
  route: |
    - open: /
    - {read: css "#view", as: view}
  check: "step_timeout: 1s\nexpect: [{output: view, equals: Harbour}]"
  becomes: |
    - open: /
    - {read: css "li.view", pattern: '^View:\s*(.+)$', as: view}

the members of a list have gained numbers:
  pages: {/: <ul><li class=room>Attic<li class=room>Loft</ul>}
  later: {/: <h2>1. Attic</h2><h2>2. Loft</h2>}
  route: |
    - open: /
    - {read: css ".room", all: true, as: rooms}
  check: "step_timeout: 1s\nexpect: [{output: rooms}]"
  becomes: |
    - open: /
    - {read: heading, pattern: '^(?:\d+[.)] )?(.+)$', all: true, as: rooms}

a pattern that cut off other text is no longer needed:
  pages: {/: '<ul><li class=room>Attic Beds: 1<li class=room>Loft Beds: 2</ul>'}
  later: {/: <h2>Attic</h2><h2>Loft</h2>}
  route: |
    - open: /
    - {read: css ".room", all: true, pattern: '^(.*) Beds:', as: rooms}
  check: "step_timeout: 1s\nexpect: [{output: rooms}]"
  becomes: |
    - open: /
    - {read: heading, all: true, as: rooms}
