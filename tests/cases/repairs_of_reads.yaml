the cells of a list have gained badges, and only the old members are read:
  pages: {/: <table><tr><th>Room<tr><td class=room>Attic<tr><td class=room>Loft</table>}
  later:
    /: |
      <table><tr><th>Room
      <tr><td class=room><span class=badge>New</span> <span class=name>Attic</span>
      <tr><td class=room><span class=badge>New</span> <span class=name>Loft</span></table>
  route: |
    - open: /
    - {read: css ".room", all: true, as: rooms}
  check: "step_timeout: 1s\nexpect: [{output: rooms, contains: Loft}]"
  becomes: |
    - open: /
    - {read: css "span.name", all: true, as: rooms}

the members of a list have only classes of style:
  pages: {/: <ul><li class=room>Attic<li class=room>Loft</ul>}
  later:
    /: |
      <ul><li><p><span>Second floor</span></p><p><span>Attic</span></p>
      <li><p><span>Third floor</span></p><p><span>Loft</span></p></ul>
  route: |
    - open: /
    - {read: css ".room", all: true, as: rooms}
  check: "step_timeout: 1s\nexpect: [{output: rooms}]"
  becomes: |
    - open: /
    - {read: css "p:nth-of-type(2) > span:nth-of-type(1)", all: true, as: rooms}

a new target does not quote the value that it reads:
  pages: {/: <h1>Rooms</h1><b class=room>Attic</b>}
  later: {/: <h1>Rooms</h1><a href=/rooms/attic class=name>Attic</a>}
  route: |
    - open: /
    - {read: css ".room", as: room}
  check: "step_timeout: 1s\nexpect: [{output: room}]"
  gives: {result: repaired}
  becomes: |
    - open: /
    - {read: link near "Rooms", as: room}

a pattern no longer cuts out the value, on a page that is drawn late:
  pages: {/: <ul><li>View Harbour</ul>}
  later:
    /: "<ul id=list></ul><script>setTimeout(() => list.innerHTML = '<li>View: Harbour', 250)</script>"
  route: |
    - open: /
    - {read: listitem has "View", pattern: 'View\s*(\S+)', as: view}
  check: "step_timeout: 4s\nexpect: [{output: view, equals: Harbour}]"
  becomes: |
    - open: /
    - {read: listitem has "View", pattern: '^View:\s*(.+)$', as: view}

a column has become a card on each record's own page:
  pages:
    /: <table><tr><th>Room<th>Best rate<tr><td>Attic<td>$81<tr><td>Loft<td>$95</table>
  later:
    /: <ul><li><a href=/1>Attic</a><li><a href=/2>Loft</a></ul>
    /1: <header>Attic (no. 1)</header><section><h5>Best rate (week 3)</h5><h2>$81</h2></section>
    /2: <header>Loft (no. 2)</header><section><h5>Best rate (week 7)</h5><h2>$95</h2></section>
  route: &rate |
    - open: /
    - read: row holds "{{ room }}" >> cell under "Best rate"
      as: rate
  check: &two-rooms |
    step_timeout: 1s
    inputs: {room: Attic}
    expect: [{output: rate}]
    cases: [{inputs: {room: Loft}}]
  becomes: |
    - open: /
    - click: link "{{ room }}"
    - read: heading near /^Best rate \(/
      as: rate

another value on a record's own page is not taken for the old one:
  pages:
    /: <table><tr><th>Room<th>Best rate<tr><td>Attic<td>$81<tr><td>Loft<td>$95</table>
  later:
    /: <ul><li><a href=/1>Attic</a><li><a href=/2>Loft</a></ul>
    /1: <header>Attic</header><section><h4>Try the Cellar</h4><h5>Best rate</h5><h2>$40</h2></section>
    /2: <header>Loft</header><section><h4>Try the Cellar</h4><h5>Best rate</h5><h2>$40</h2></section>
  route: *rate
  check: *two-rooms
  gives: {result: not_repaired}

a page that was named by a fragment has a path:
  pages:
    /: |
      <h1 id=title>Rooms</h1><p class=rate id=rate></p>
      <script>if (location.hash) [title.textContent, rate.textContent] = ['Attic', '$81']</script>
  later:
    /: <h1>Rooms</h1>
    /rooms/attic: <h1>Attic</h1><p class=rate>$81</p>
  route: |
    - open: "/#/rooms/{{ room }}"
    - {read: css ".rate", as: rate}
  check: "step_timeout: 1s\ninputs: {room: attic}\nexpect: [{output: rate, min: 1}]"
  becomes: |
    - open: "/rooms/{{ room }}"
    - {read: css ".rate", as: rate}

a header that tells a screen reader how it is sorted keeps its name:
  pages:
    /: |
      <table><tr><th>Room<th>Best rate <span style="position: absolute; clip: rect(0 0 0 0)">sorted ascending</span>
      <tr><td>Attic<td>$81<tr><td>Loft<td>$95</table>
  route: *rate
  check: *two-rooms
  gives: {outputs: {rate: $81}}

a read of the active tab goes on reading the active tab:
  pages: {/: <ul class=tabs><li><a href=/edit>Edit</a><li class=active><a>Details</a></ul>}
  later: {/: <ul class=tabs><li><a href=/edit>Edit</a><li><a class="active disabled">Details</a></ul>}
  route: &active_tab |
    - open: /
    - {read: css ".tabs li.active", as: tab}
  check: &details "step_timeout: 1s\nexpect: [{output: tab, equals: Details}]"
  becomes: |
    - open: /
    - {read: css "a.active", as: tab}

and is not repaired when no tab is marked as the active one:
  pages: {/: <ul class=tabs><li><a href=/edit>Edit</a><li class=active><a>Details</a></ul>}
  later: {/: <ul class=tabs><li><a href=/edit>Edit</a><li><a class=disabled>Details</a></ul>}
  route: *active_tab
  check: *details

the state may be that of the parent:
  pages: {/: <ul class=tabs><li><a>Edit</a><li class=active><a>Details</a></ul>}
  later: {/: <ul class=menu><li><a>Edit</a><li class=active><a>Details</a> <b>3</b></ul>}
  route: |
    - open: /
    - {read: css ".tabs li.active > a", as: tab}
  check: *details
  becomes: |
    - open: /
    - {read: css ".active > a", as: tab}
