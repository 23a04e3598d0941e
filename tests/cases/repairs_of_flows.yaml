a banner, a moved address and a new confirmation together:
  pages:
    /book: <a href=/book>Book a room</a><form method=post action=/done><button>Hold</button></form>
    /done: <h1>Reserved</h1>
  later:
    /book: {status: 404, body: Gone}
    /: <a href=/stay>Book a room</a><a href=/spa>Spa</a>
    /stay: |
      <form method=post action=/done onsubmit="return confirm('Hold this room?')"><button>Hold</button></form>
      <div id=veil style="position: fixed; inset: 0; padding: 200px"><button onclick="veil.remove()">Accept all</button><button onclick="veil.remove()">Reject all</button></div>
  route: |
    - open: /book
    - click: button "Hold"
  check: &reserved "step_timeout: 2s\nexpect: [{see: Reserved}]"
  becomes: |
    - open: /stay
    - click: button "Reject all"
      optional: true
    - click: button "Hold"
      dialog: accept

a dialog of the page's now confirms the action:
  pages:
    /: <form method=post action=/done><button>Hold</button></form>
    /done: <h1>Reserved</h1>
  later:
    /: <button onclick="ask.showModal()">Hold</button><dialog id=ask><button onclick="ask.close()">Not now</button><form method=post action=/done><button>Yes</button></form></dialog>
  route: |
    - open: /
    - click: button "Hold"
  check: *reserved
  becomes: |
    - open: /
    - click: button "Hold"
    - click: button "Yes"

a page is gone from the way, and its comment stays:
  pages:
    /: <a href=/intro>Start</a>
    /intro: <a href=/form>Understood</a>
    /form: <form action=/done><input name=guest aria-label=Guest></form>
    /done: <h1>Reserved</h1>
  later: {/: <a href=/form>Start</a>}
  route: |
    - open: /
    - click: link "Start"
    - click: link "Understood"  # legal wants this
    - {fill: label "Guest", with: Ada}
    - press: Enter
  check: *reserved
  becomes: |
    - open: /
    - click: link "Start"
    # legal wants this
    - {fill: label "Guest", with: Ada}
    - press: Enter

one field becomes two:
  pages:
    /: <form action=/done><input name=name aria-label="Guest name"><button>Go</button></form>
    /done: <h1>Reserved for {{ name }}{{ first }} {{ last }}</h1>
  later: {/: <form action=/done><input name=first aria-label="First name"><input name=last aria-label="Last name"><button>Go</button></form>}
  route: |
    - open: /
    - fill: textbox "Guest name"
      with: "{{ given }} {{ family }}"
    - click: button "Go"
  check: "step_timeout: 2s\ninputs: {given: Ada, family: King}\nexpect: [{see: Reserved for Ada King}]"
  becomes: |
    - open: /
    - fill: textbox "First name"
      with: "{{ given }}"
    - fill: textbox "Last name"
      with: "{{ family }}"
    - click: button "Go"

a new required box before a payment, which one last trial makes:
  pages:
    /: <form action=/review><button>Review</button></form>
    /review: <form method=post action=/done><button>Pay</button></form>
    /done: <h1>Reserved</h1>
  later: {/: <form action=/review><label><input type=checkbox required>I am over 18</label><button>Review</button></form>}
  route: |
    - open: /
    - click: button "Review"
    - click: button "Pay"
      irreversible: true
  check: "irreversible: allow\nstep_timeout: 2s\nexpect: [{see: Reserved}]"
  becomes: |
    - open: /
    - check: checkbox "I am over 18"
    - click: button "Review"
    - click: button "Pay"
      irreversible: true
  once: ['^POST /done']

a renamed button may fill in the record that it has just made:
  pages: &notes
    /: <button onclick="fetch('/notes', {method:'POST'}).then(() => this.after('Made'))">New note</button>
    /notes: {status: 201, headers: {location: /notes/fresh}}
    /notes/fresh: '{}'
  later:
    /: <button onclick="fetch('/notes', {method:'POST'}).then(() => fetch('/notes/fresh', {method:'PUT'})).then(() => this.after('Made'))">New text note</button>
  route: &new_note |
    - open: /
    - click: button "New note"
  check: &made "step_timeout: 2s\nexpect: [{see: Made}]"
  becomes: |
    - open: /
    - click: button "New text note"

and no other than the record that it has just made:
  pages: *notes
  later:
    /: <button onclick="fetch('/notes', {method:'POST'}).then(() => fetch('/notes/old', {method:'PUT'})).then(() => this.after('Made'))">New text note</button>
  route: *new_note
  check: *made
  gives: {result: not_repaired}
  never: [^PUT]

two fields that were only relabelled are not joined:
  pages:
    /: '<form action=/done><label>Forward from: <input name=a></label><label>Forward to any address: <input name=b></label><button>Go</button></form>'
    /done: <h1>Saved</h1>
  later:
    /: <form action=/done><label>Forward from (needed) <input name=a></label><label>Forward to any address <input name=b></label><button>Go</button></form>
  route: |
    - open: /
    - {fill: 'label "Forward from:"', with: old}
    - {fill: 'label "Forward to any address:"', with: new}
    - click: button "Go"
  check: "step_timeout: 2s\nexpect: [{see: Saved}]"
  never: [old\+new]
  becomes: |
    - open: /
    - {fill: 'label "Forward from (needed)"', with: old}
    - {fill: 'label "Forward to any address"', with: new}
    - click: button "Go"

a sign-out that fails leaves no record, so the repair goes on and names it:
  pages:
    /: <form action=/done><button>Hold</button></form>
    /done: <h1>Saved</h1><a href=/>Sign out</a>
  later:
    /: <form action=/done><button>Hold it</button></form>
    /done: <h1>Saved</h1>
  route: |
    - open: /
    - click: button "Hold"
    cleanup:
    - {click: link "Sign out", timeout: 200ms}
  check: "step_timeout: 2s\nexpect: [{see: Saved}]"
  shows: [The cleanup fails]
  becomes: |
    - open: /
    - click: button "Hold it"
    cleanup:
    - {click: link "Sign out", timeout: 200ms}

a nameless opener is found by the control that it revealed:
  pages:
    /: <div class=caret onclick="this.nextSibling.hidden = false" style="width:9px; height:9px"></div><a hidden href=/done>Hold</a>
    /done: <h1>Reserved</h1>
  later:
    /: <p style="margin:200px"><button onclick="this.nextSibling.hidden = false">Choices</button><a hidden href=/done>Hold</a>
  route: |
    - open: /
    - click: css ".caret"
    - click: link "Hold"
  check: *reserved
  becomes: |
    - open: /
    - click: button "Choices"
    - click: link "Hold"

a menu and its item are both reworded:
  pages:
    /: <button onclick="this.nextSibling.hidden = false">Room actions</button><div hidden role=menu><a role=menuitem href=/done>Hold</a></div>
    /done: <h1>Reserved</h1>
  later:
    /: |
      <button onclick="document.body.insertAdjacentHTML('beforeend', '<div role=menu><a role=menuitem href=/done>Set aside</a></div>')">Actions</button>
  route: |
    - open: /
    - click: button "Room actions"
    - click: menuitem "Hold"
  check: *reserved
  becomes: |
    - open: /
    - click: button "Actions"
    - click: menuitem "Set aside"

a nameless icon becomes a named item of a menu:
  pages:
    /: |
      <a id=tab-rooms-icon href=# onclick="this.nextSibling.hidden = false"><i style="display: inline-block; width: 20px; height: 20px"></i></a><div hidden><a href=/done>Hold</a></div>
    /done: <h1>Reserved</h1>
  later:
    /: |
      <button onclick="this.insertAdjacentHTML('afterend', menu.innerHTML)">More</button>
      <template id=menu><div role=menu>
        <button role=menuitem>Help</button><button role=menuitem>Spa</button><button role=menuitem>Gym</button>
        <button role=menuitem>Bar</button><button role=menuitem>Pool</button>
        <button role=menuitem onclick="panel.hidden = false">Free rooms</button>
      </div></template>
      <div id=panel hidden><a href=/done>Hold</a></div>
  route: |
    - open: /
    - click: css "#tab-rooms-icon"
    - click: link "Hold"
  check: *reserved
  becomes: |
    - open: /
    - click: button "More"
    - click: menuitem "Free rooms"
    - click: link "Hold"

an opener is replaced, whose menu was hidden by being moved off the screen:
  pages:
    /: |
      <div class=toggle style="width: 30px; height: 30px; cursor: pointer" onclick="this.nextSibling.style.left = 0"></div><div style="position: absolute; left: -2000px"><a href=/done>Hold</a></div>
    /done: <h1>Reserved</h1>
  later:
    /: |
      <p style="margin: 300px"><button onclick="this.insertAdjacentHTML('afterend', '<a href=/done>Hold</a>')">More actions</button>
  route: |
    - open: /
    - click: css ".toggle"
    - click: link "Hold"
  check: *reserved
  becomes: |
    - open: /
    - click: button "More actions"
    - click: link "Hold"

a link that an input names now has namesakes:
  pages:
    /: <a class=filter href=/done?wing=East>East</a> <a class=filter href=/done?wing=West>West</a>
    /done: <h1>Reserved</h1>
  later:
    /: |
      <a class=filter href=/done?wing=East>East</a> <a class=filter href=/done?wing=West>West</a>
      <a class=badge href=/done?wing=East>East</a> <a class=badge href=/done?wing=East>East</a>
  route: |
    - open: /
    - click: link "{{ wing }}"
  check: "inputs: {wing: East}\nexpect: [see: Reserved]"
  becomes: |
    - open: /
    - click: css "a.filter" holds "{{ wing }}"

a link has become a card, whose other data is no part of the new target:
  pages:
    /: <a href=/done?room=1>Attic</a> <a href=/done?room=2>Loft</a>
    /done: <h1>Reserved</h1>
  later:
    /: |
      <a href=/done?room=1><h2>1. Attic</h2><p>View: Harbour</p></a><a href=/done?room=2><h2>2. Loft</h2><p>View: Park</p></a>
  route: |
    - open: /
    - click: link "{{ room }}"
  check: "inputs: {room: Attic}\nexpect: [see: Reserved]"
  becomes: |
    - open: /
    - click: link >> text /^[\d.,]+\. {{ room }}$/

a card's link has become a symbol with a tooltip, in a list that shows under the pointer:
  pages:
    /: <article><h3>Attic</h3><a href=/done?room=1>Hold</a></article><article><h3>Loft</h3><a href=/done?room=2>Hold</a></article>
    /done: <h1>Reserved</h1>
  later:
    /: |
      <meta charset=utf-8><style>ul {visibility: hidden} article:hover ul {visibility: visible}</style>
      <article><h3>Attic</h3><ul><li><a href=/done?room=1 title=Hold>🔑</a><li><a href=/map title=Map>🧭</a></ul></article>
      <article><h3>Loft</h3><ul><li><a href=/done?room=2 title=Hold>🔑</a><li><a href=/map title=Map>🧭</a></ul></article>
  route: |
    - open: /
    - click: article has "{{ room }}" >> link "Hold"
  check: "step_timeout: 2s\ninputs: {room: Loft}\nexpect: [see: Reserved]"
  becomes: |
    - open: /
    - hover: heading "{{ room }}"
    - click: article has "{{ room }}" >> title "Hold"

a card that was picked by a phrase has another role, and is picked by the same phrase:
  pages:
    /: '<a href=/done?room=1>Key of the Attic for: Ada</a> <a href=/done?room=2>Key of the Loft for: Joe</a>'
    /done: <h1>Reserved</h1>
  later:
    /: |
      <button onclick="location = '/done?room=1'"><p>attic@inn.test</p><p>Key of the Attic</p></button>
      <button onclick="location = '/done?room=2'"><p>loft@inn.test</p><p>Key of the Loft</p></button>
  route: |
    - open: /
    - click: link has "of the {{ room }}"
  check: "step_timeout: 2s\ninputs: {room: Attic}\nexpect: [see: Reserved]"
  becomes: |
    - open: /
    - click: button has "of the {{ room }}"

a row's control that shows only under the pointer:
  pages:
    /: <ul><li><b>Attic</b> <a href=/done?room=1>Hold</a><li><b>Loft</b> <a href=/done?room=2>Hold</a></ul>
    /done: <h1>Reserved</h1>
  later:
    /: |
      <style>li:not(:hover) a { visibility: hidden }</style>
      <ul><li><b>Attic</b> <a href=/done?room=1>Hold</a><li><b>Loft</b> <a href=/done?room=2>Hold</a></ul>
  route: |
    - open: /
    - click: listitem holds "{{ room }}" >> link "Hold"
  check: "step_timeout: 2s\ninputs: {room: Loft}\nexpect: [{see: Reserved}]"
  becomes: |
    - open: /
    - hover: text "{{ room }}"
    - click: listitem holds "{{ room }}" >> link "Hold"

a renamed button that only arranges a form is proven by the form's write:
  pages:
    /: |
      <form method=post action=/save><input type=hidden name=group id=group>
      <a href=# onclick="group.value = 'editors'; chosen.textContent = 'Chosen: 1'; return false">Choose</a>
      <p id=chosen></p><button>Save</button></form>
    /save: <h1>Saved</h1>
  check: "step_timeout: 1s\nexpect: [{see: Saved}]"
  route: |
    - open: /
    - click: link "Choose"
    - click: button "Save"
  later:
    /: |
      <form method=post action=/save><input type=hidden name=group id=group>
      <button type=button onclick="chosen.textContent = 'Nothing'">Choose none</button>
      <button type=button onclick="group.value = 'editors'; chosen.textContent = 'Editors may edit'">Choose selected groups</button>
      <p id=chosen></p><button>Save</button></form>
  becomes: |
    - open: /
    - click: button "Choose selected groups"
    - click: button "Save"
  never: ["(?m)^POST /save.*group=$"]
