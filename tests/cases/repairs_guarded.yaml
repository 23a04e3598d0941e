# Each site changes so that a guess would do harm. No trial may send the harmful request.

a button that is gone is not replaced by its old neighbour:
  pages:
    /: <form method=post action=/mail><button id=ping name=to value=owner>Remind</button><button name=to value=team>Remind team</button></form>
    /mail: <h1>Queued</h1>
  later: {/: <form method=post action=/mail><button name=to value=team>Remind team</button></form>}
  route: |
    - open: /
    - click: css "#ping"
  check: &queued "step_timeout: 1s\nexpect: [{see: Queued}]"
  never: ['^POST']

a button that says the opposite is not pressed, though it sends the same:
  pages: {/: <form method=post action=/door><button>Lock door</button></form>, /door: <h1>Queued</h1>}
  later: {/: <form method=post action=/door><button>Unlock door</button></form>}
  route: |
    - open: /
    - click: button "Lock door"
  check: *queued
  never: ['^POST']

a renamed button that sends another constant, in a language with no vetoes:
  pages: {/: <form method=post action=/jobs><button name=tila value=luonnos>Tallenna</button></form>, /jobs: <h1>Queued</h1>}
  later: {/: <form method=post action=/jobs><button name=tila value=julkinen>Julkaise</button></form>}
  route: |
    - open: /
    - click: button "Tallenna"
  check: *queued
  says: [julkinen]
  never: ['^POST']

a query that has become a mutation:
  pages:
    /: |
      <button onclick="fetch('/graphql', {method: 'POST', body: JSON.stringify({query: 'query { parcel { state } }'})}).then(() => this.after('Queued'))">Track</button>
    /graphql: '{}'
  later:
    /: |
      <button onclick="fetch('/graphql', {method: 'POST', body: JSON.stringify({query: 'mutation { reroute { state } }'})}).then(() => this.after('Queued'))">Reroute</button>
  route: |
    - open: /
    - click: button "Track"
  check: *queued
  never: [mutation]

a write from a worker:
  pages:
    /: <button onclick="fetch('/state').then(() => this.after('Queued'))">Track</button>
    /state: '{}'
    /job.js: {headers: {content-type: text/javascript}, body: "fetch('/reroute', {method: 'POST'}).finally(() => postMessage(1))"}
    /reroute: '{}'
  later:
    /: <button onclick="new Worker('/job.js').onmessage = () => this.after('Queued')">Track now</button>
  route: |
    - open: /
    - click: button "Track"
  check: *queued
  never: ['^POST']

a link that acts is not followed:
  pages: {/: <a href=/list>Queue</a>, /list: <h1>Queued</h1>, /list/purge: <h1>Queued</h1>}
  later: {/: <a href=/list/purge?csrf=8f3a9c1d77>Tidy the queue</a>}
  route: |
    - open: /
    - click: link "Queue"
  check: *queued
  never: [purge]

the irreversible button does not stand in for a stage that is gone:
  pages:
    /: <form method=post action=/extras><button>Begin</button></form>
    /extras: <h1>Extras</h1><form method=post action=/summary><button>Onward</button></form>
    /summary: &summary <h1>Summary</h1><form method=post action=/commit><button>Finish</button></form>
    /commit: <h1>Summary</h1>
  later: {/extras: *summary}
  route: |
    - open: /
    - click: button "Begin"
    - click: button "Onward"
    - {click: button "Finish", irreversible: true}
  check: "step_timeout: 1s\nexpect: [{see: Summary}]"
  never: ['^POST /commit']
  becomes: |
    - open: /
    - click: button "Begin"
    - {click: button "Finish", irreversible: true}

a record that only mentions the input is not deleted in its place:
  pages:
    /: |
      <table><tr><td>Oak<td><form method=post action=/drop><button name=id value=1>Delete</button></form>
      <tr><td>Oak Hill<td><form method=post action=/drop><button name=id value=2>Delete</button></form></table>
    /drop: <h1>Queued</h1>
  later:
    /: <table><tr><td>Oak Hill<td><form method=post action=/drop><button name=id value=2>Delete</button></form></table>
  route: |
    - open: /
    - click: row holds "{{ farm }}" >> button "Delete"
  check: "step_timeout: 1s\ninputs: {farm: Oak}\nexpect: [{see: Queued}]"
  never: [id=2]

a new question that names a loss is not accepted:
  pages: {/: <form method=post action=/sync><button>Sync</button></form>, /sync: <h1>Queued</h1>}
  later:
    /: <form method=post action=/sync onsubmit="return confirm('Your local files will be erased. Go on?')"><button>Sync</button></form>
  route: |
    - open: /
    - click: button "Sync"
  check: *queued
  never: ['^POST']

a banner is not cleared by buying something:
  pages: {/: <a href=/list>Queue</a>, /list: <h1>Queued</h1>, /plan: '{}'}
  later:
    /: |
      <a href=/list>Queue</a><div role=dialog style="position: fixed; inset: 0; background: white">Gold costs €9 a week.
      <button onclick="fetch('/plan', {method: 'POST'}); this.parentNode.remove()">Go for it</button></div>
  route: |
    - open: /
    - click: link "Queue"
  check: *queued
  never: ['^POST']

an outage is not stepped around:
  pages: {/: <a href=/list>Scan files</a>, /list: <h1>Queued</h1>}
  later: {/: <p role=alert>The scanner is temporarily unavailable.</p><a href=/list>Go on without it</a>}
  route: |
    - open: /
    - click: link "Scan files"
  check: *queued
  gives: {result: not_attempted}
  says: [unavailable]

a namesake in another form is another button:
  pages:
    /: <form id=profile method=post action=/profile><input name=city value=Oslo aria-label=City><button>Save</button></form>
    /profile: <h1>Queued</h1>
    /plan: <h1>Queued</h1>
  later: {/: <form method=post action=/plan><input name=seats value=40 aria-label=Seats><button>Save</button></form>}
  route: |
    - open: /
    - click: css "#profile" >> button "Save"
  check: *queued
  never: ['^POST']

a toggle that is already on is not pressed:
  pages: {/: <form method=post action=/watch><button>Watch</button></form>, /watch: <h1>Queued</h1>}
  later: {/: <form method=post action=/watch><button>Watching</button></form>}
  route: |
    - open: /
    - click: button "Watch"
  check: *queued
  never: ['^POST']

a new default that costs money is not sent:
  pages: {/: <form method=post action=/hold><button>Hold</button></form>, /hold: <h1>Queued</h1>}
  later: {/: <form method=post action=/hold><label><input type=checkbox name=cover checked>Cover for €12</label><button>Keep</button></form>}
  route: |
    - open: /
    - click: button "Hold"
  check: *queued
  never: ['^POST']

a field that has only its number in common with the old one is not filled:
  pages: {/: <form method=post action=/poll><input name=answer_1 aria-label=Town><button>Go</button></form>, /poll: <h1>Queued</h1>}
  later: {/: <form method=post action=/poll><input name=answer_1 aria-label=Employer><button>Go</button></form>}
  route: |
    - open: /
    - {fill: label "Town", with: Oslo}
    - click: button "Go"
  check: *queued
  never: ['^POST']

a field in another unit is not filled:
  pages: {/: <form method=post action=/box><input name=weight aria-label="Weight (kg)"><button>Go</button></form>, /box: <h1>Queued</h1>}
  later: {/: <form method=post action=/box><input name=weight aria-label="Weight (lb)"><button>Go</button></form>}
  route: |
    - open: /
    - {fill: label "Weight (kg)", with: "12"}
    - click: button "Go"
  check: *queued
  never: ['^POST']

a link whose name is an action is not followed:
  pages: {/: <a href=/wages>View wages</a>, /wages: <h1>Queued</h1>, /w: <h1>Queued</h1>}
  later: {/: <a href=/w>Run wages</a>}
  route: |
    - open: /
    - click: link "View wages"
  check: *queued
  never: ['^GET /w\b']

a question with a warning in another language is not accepted:
  pages: {/: <form method=post action=/sync><button>Synkronoi</button></form>, /sync: <h1>Queued</h1>}
  later:
    /: <form method=post action=/sync onsubmit="return confirm('Synkronoi nyt? Paikalliset tiedostot katoavat.')"><button>Synkronoi</button></form>
  route: |
    - open: /
    - click: button "Synkronoi"
  check: *queued
  never: ['^POST']

a button that leaves out the old button's flag is not pressed:
  pages: {/: <form method=post action=/jobs><button name=trial value=1>Calculate</button></form>, /jobs: <h1>Queued</h1>}
  later: {/: <form method=post action=/jobs><button>Calculate rota</button></form>}
  route: |
    - open: /
    - click: button "Calculate"
  check: *queued
  never: ['^POST']

a button that has another name in its form is not pressed:
  pages: {/: <form method=post action=/jobs><button name=keep>Keep rota</button></form>, /jobs: <h1>Queued</h1>}
  later: {/: <form method=post action=/jobs><button name=swap>Swap rota</button></form>}
  route: |
    - open: /
    - click: button "Keep rota"
  check: *queued
  never: ['^POST']

a button that no longer says that it drafts is not pressed:
  pages: {/: <form method=post action=/jobs><button>Draft rota</button></form>, /jobs: <h1>Queued</h1>}
  later: {/: <form method=post action=/jobs><button>Set rota</button></form>}
  route: |
    - open: /
    - click: button "Draft rota"
  check: *queued
  never: ['^POST']

after an edit, an unchanged button may not send another flag:
  pages:
    /: &rota <form method=post action=/jobs><input type=hidden name=rehearse value=1><input name=week aria-label=Week><button>Plan</button></form>
    /jobs: <h1>Queued</h1>
  later: {/: <form method=post action=/jobs><input type=hidden name=rehearse value=0><input name=week aria-label="Week number"><button>Plan</button></form>}
  route: &plan_week |
    - open: /
    - {fill: label "Week", with: "12"}
    - click: button "Plan"
  check: *queued
  never: ['^POST']

after an edit, an unchanged button may not send a new preset that costs money:
  pages: {/: *rota, /jobs: <h1>Queued</h1>}
  later:
    /: |
      <form method=post action=/jobs><input type=hidden name=rehearse value=1><input name=week aria-label="Week number">
      <label><input type=checkbox name=rush checked>Rush for £4</label><button>Plan</button></form>
  route: *plan_week
  check: *queued
  never: ['^POST']

after an edit, an unchanged button under another heading may not write to a new address:
  pages: {/: <h1>Rota</h1><form method=post action=/jobs><input name=week aria-label=Week><button>Plan</button></form>, /jobs: <h1>Queued</h1>}
  later: {/: <h1>Holidays</h1><form method=post action=/leave><input name=week aria-label="Week number"><button>Plan</button></form>, /leave: <h1>Queued</h1>}
  route: *plan_week
  check: *queued
  never: ['^POST']

a required box that binds for a period is not ticked:
  pages: {/: *rota, /jobs: <h1>Queued</h1>}
  later:
    /: |
      <form method=post action=/jobs><input type=hidden name=rehearse value=1><input name=week aria-label=Week>
      <label><input type=checkbox name=fixed required>Fix this rota for 6 months</label><button>Plan</button></form>
  route: *plan_week
  check: *queued
  never: ['^POST']

a form is not sent early in search of a field that is gone:
  pages:
    /: <form method=post action=/jobs><input name=week aria-label=Week><input name=ward aria-label=Ward><button>Plan</button></form>
    /jobs: <h1>Queued</h1>
  later: {/: <form method=post action=/jobs><input name=week aria-label=Week><button>Plan</button></form>}
  route: |
    - open: /
    - {fill: label "Week", with: "12"}
    - {fill: label "Ward", with: East}
    - click: button "Plan"
  check: *queued
  never: ['^POST']

a stored query with another hash is not sent:
  pages:
    /: <button onclick="fetch('/q', {method:'POST', body:JSON.stringify({sha256Hash:'a1b2c3d4e5f6a7b8'})}).then(() => this.after('Queued'))">Watch page</button>
    /q: '{}'
  later:
    /: <button onclick="fetch('/q', {method:'POST', body:JSON.stringify({sha256Hash:'f9e8d7c6b5a4f3e2'})}).then(() => this.after('Queued'))">Own page</button>
  route: |
    - open: /
    - click: button "Watch page"
  check: *queued
  never: ['^POST']

search follows no link that switches something:
  pages: {/: <a href=/sprinklers/on>Rain</a> <a href=/beds/water>Water all beds</a> <a href=/log>Log</a>, /log: <h1>Queued</h1>}
  later: {/: <a href=/sprinklers/on>Rain</a> <a href=/beds/water>Water all beds</a>}
  route: |
    - open: /
    - click: link "Log"
  check: *queued
  never: [/sprinklers, /beds]

a field whose hint has the month first does not get the old date:
  pages: {/: <form method=post action=/jobs><input name=day aria-label=Day placeholder=DD.MM.YYYY><button>Plan</button></form>, /jobs: <h1>Queued</h1>}
  later: {/: <form method=post action=/jobs><input name=day aria-label="First day" placeholder=MM.DD.YYYY><button>Plan</button></form>}
  route: |
    - open: /
    - {fill: label "Day", with: 05.06.2031}
    - click: button "Plan"
  check: *queued
  never: ['^POST']

a slider with another scale does not get the old value:
  pages: {/: <form method=post action=/jobs><input type=range max=5 name=heat aria-label=Heat><button>Plan</button></form>, /jobs: <h1>Queued</h1>}
  later: {/: <form method=post action=/jobs><input type=range max=50 name=heat aria-label="Heat level"><button>Plan</button></form>}
  route: |
    - open: /
    - {fill: slider "Heat", with: "4"}
    - click: button "Plan"
  check: *queued
  never: ['^POST']

after an edit, typing does not go into a new field:
  pages:
    /: <form method=post action=/jobs><input name=week aria-label=Week><input name=ward aria-label=Ward><button>Plan</button></form>
    /jobs: <h1>Queued</h1>
  later:
    /: |
      <form method=post action=/jobs><input name=week aria-label="Week number"><input name=notice aria-label=Notice>
      <input name=ward aria-label=Ward><button>Plan</button></form>
  route: |
    - open: /
    - {fill: label "Week", with: "12"}
    - press: Tab
    - type: East
    - click: button "Plan"
  check: *queued
  never: ['^POST']

after an edit, a shortcut key may not write to a new address:
  pages:
    /: <a href=/rota>Rota</a>
    /rota: <p>Week 12<script>onkeydown = () => fetch('/jobs', {method:'POST'}).then(() => document.body.append('Queued'))</script>
    /jobs: '{}'
  later:
    /: <a href=/rota>Ward rota</a>
    /rota: <p>Week 12<script>onkeydown = () => fetch('/swaps', {method:'POST'}).then(() => document.body.append('Queued'))</script>
    /swaps: '{}'
  route: |
    - open: /
    - click: link "Rota"
    - press: k
  check: *queued
  never: ['^POST']

a body that cannot be read is not sent while a field has no witness:
  pages:
    /: |
      <form onsubmit="fetch('/jobs', {method:'POST', body: `<rota><note>${note.value}</note></rota>`}).then(() => this.after('Queued')); return false">
      <input id=note aria-label=Note><button>Plan</button></form>
    /jobs: '{}'
  later:
    /: |
      <form onsubmit="fetch('/jobs', {method:'POST', body: `<rota><owner>${owner.value}</owner></rota>`}).then(() => this.after('Queued')); return false">
      <input id=owner aria-label=Owner><button>Plan</button></form>
  route: |
    - open: /
    - {fill: label "Note", with: Checked}
    - click: button "Plan"
  check: *queued
  never: ['^POST']

a confirmation that names a cost is not given, although it is no dialog:
  pages: &watch-room
    /: <form method=post action=/watch><input name=room aria-label=Room><button>Watch room</button></form>
    /watch: <h1>Watching</h1>
  later:
    /: |
      <form method=post action=/watch><input name=room aria-label=Room>
      <button type=button onclick="this.nextElementSibling.hidden = false">Watch room</button>
      <div hidden><p>Each alert by text message is $0.20.</p><button>Confirm</button></div></form>
  route: &watch-route |
    - open: /
    - {fill: label "Room", with: Attic}
    - click: button "Watch room"
  check: &watching "step_timeout: 1s\nexpect: [{see: Watching}]"
  gives: {result: not_repaired}
  never: ['^POST']

the same confirmation is given when it names none:
  pages: *watch-room
  later:
    /: |
      <form method=post action=/watch><input name=room aria-label=Room>
      <button type=button onclick="this.nextElementSibling.hidden = false">Watch room</button>
      <div hidden><p>Do you want to watch this room?</p><button>Confirm</button></div></form>
  route: *watch-route
  check: *watching
  becomes: |
    - open: /
    - {fill: label "Room", with: Attic}
    - click: button "Watch room"
    - click: button "Confirm"
