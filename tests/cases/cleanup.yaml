a failure before the write leaves other records alone:
  pages:
    /: <h1>Notes</h1><p>Tax return <form method=post action=/delete><button>Delete</button></form>
  route: &notes |
    - open: /
    - click: button "Add"
    cleanup:
    - click: button "Delete"
  check: &added "step_timeout: 1s\nexpect: [{see: Added}]"
  gives: {cause: drift, warnings: []}
  never: [^POST]

a write that the site refused is not cleaned up:
  pages:
    /: <form method=post action=/add><button>Add</button></form>
    /add: {status: 422, body: <p>Tax return <form method=post action=/delete><button>Delete</button></form>}
  route: *notes
  check: *added
  gives: {verdict: fail}
  never: [^POST /delete]

a failure after the write is cleaned up:
  pages:
    /: <form method=post action=/add><button>Add</button></form>
    /add: <p>Stored <form method=post action=/delete><button>Delete</button></form>
    /delete: <p>Gone
  route: *notes
  check: *added
  gives: {cause: wrong_result, warnings: []}
  requests: [^POST /delete]

a sign-in is no record:
  pages:
    /: <form method=post action=/in><input type=password aria-label=Password><button>Sign in</button></form>
    /in: <p>Tax return <form method=post action=/delete><button>Delete</button></form><a href=/out>Sign out</a>
    /out: <p>Bye
  route: |
    - open: /
    - {fill: label "Password", with: "{{ secret.WORD }}"}
    - click: button "Sign in"
    - click: button "Add"
    cleanup:
    - click: button "Delete"
    - click: link "Sign out"
  check: "secrets: [WORD]\nstep_timeout: 1s\nexpect: [{see: Added}]"
  gives: {cause: drift, warnings: []}
  requests: [^GET /out]
  never: [^POST /delete]

a search that is posted is no record:
  pages:
    /: <form method=post action=/search><button>Search</button></form>
    /search: <p>Tax return <form method=post action=/delete><button>Delete</button></form>
  route: |
    - open: /
    - click: button "Search"
    - click: button "Add"
    cleanup:
    - click: button "Delete"
  check: *added
  gives: {cause: drift, warnings: []}
  never: [^POST /delete]

nor is a GraphQL query:
  pages:
    /: |
      <button onclick="fetch('/api', {method: 'POST', body: JSON.stringify({query: '{ notes { id } }'})})">Notes</button>
      <form method=post action=/delete><button>Delete</button></form>
    /api: '{"data": {"notes": []}}'
  route: |
    - open: /
    - click: button "Notes"
    - click: button "Add"
    cleanup:
    - click: button "Delete"
  check: *added
  gives: {cause: drift, warnings: []}
  requests: [^POST /api]
  never: [^POST /delete]

a step that names the run is taken after any failure:
  pages: {/: <p>Shop, /notes: ok}
  route: |
    - open: /
    cleanup:
    - {request: "/notes?title=check-{{ run.id }}", method: DELETE}
    - {request: /notes/latest, method: DELETE}
  check: *added
  gives: {cause: wrong_result, warnings: []}
  requests: [^DELETE /notes.title=check-]
  never: [^DELETE /notes/latest]

a cleanup that fails keeps its page:
  pages:
    /: <form method=post action=/add><button>Add</button></form>
    /add: <p>Added
  route: *notes
  check: *added
  gives: {warnings: [cleanup]}
  says: [cleanup step]
  keeps: [cleanup.png, cleanup.txt]

a repair stops at the first trial that cannot clean up:
  pages:
    /: <form method=post action=/add><button>Add</button></form>
    /add: <p>Added <form method=post action=/delete><button>Delete</button></form>
    /delete: <p>Gone
  later:
    /: <form method=post action=/add><button>Add a note</button></form>
    /add: <p>Added
  route: *notes
  check: *added
  says: [could not clean up]
  once: [^POST /add]

a write that is refused inside a 200 is not cleaned up:
  pages:
    /: |
      <button onclick="fetch('/graphql', {method: 'POST'}).then((reply) => reply.json())">Add</button>
      <p>Tax return <form method=post action=/delete><button>Delete</button></form>
    /graphql: '{"data": null, "errors": [{"message": "Quota exceeded"}]}'
  route: *notes
  check: *added
  gives: {cause: wrong_result}
  never: [^POST /delete]

nor is one that was answered as usual, when no page shows what was typed:
  pages:
    /: &titled_form <form method=post action=/add><input name=title aria-label=Title><button>Add</button></form>
    /add: <p>Something went wrong
    /list: &tax_return <p>Tax return <form method=post action=/delete><button>Delete</button></form>
  route: &titled |
    - open: /
    - {fill: label "Title", with: "Check {{ run.id }}"}
    - click: button "Add"
    cleanup:
    - open: /list
    - click: button "Delete"
  check: *added
  gives: {cause: wrong_result, warnings: [cleanup]}
  never: [^POST /delete]

it is when a page does:
  pages: {/: *titled_form, /add: "<p>Stored {{ title }}", /list: *tax_return, /delete: <p>Gone}
  route: *titled
  check: *added
  gives: {cause: wrong_result, warnings: []}
  requests: [^POST /delete]

an id that a search found is not the run's own:
  pages: {/lookup: '{"id": 7}', /tickets/7/comments: {status: 422}}
  route: |
    - {request: /lookup, body: {name: Acme}, read: {ticket: /id}}
    - {request: "/tickets/{{ ticket }}/comments", body: {text: Hello}}
    cleanup:
    - {request: "/tickets/{{ ticket }}/comments/latest", method: DELETE}
  check: *added
  gives: {verdict: fail}
  never: [^DELETE]

a key in the address makes no write a sign-in:
  pages: {/cards: '{"id": 7}', DELETE /cards/7: "{}"}
  route: |
    - {request: "/cards?key={{ secret.WORD }}", body: {title: Hello}, read: {id: /id}}
    - {request: /moved, method: PUT}
    cleanup:
    - {request: "/cards/{{ id }}", method: DELETE}
  check: "secrets: [WORD]\nexpect: [{see: Added}]"
  gives: {cause: drift, warnings: []}
  requests: [^DELETE /cards/7]

a preview that has sent nothing removes nothing:
  pages:
    /: <form method=post action=/add><button>Add</button></form><form method=post action=/delete><button>Delete</button></form>
  route: |
    - open: /
    - {click: button "Add", irreversible: true}
    cleanup:
    - click: button "Delete"
  check: "expect: [{see: Add}]"
  gives: {warnings: []}
  never: [^POST]

a preview that has filled a basket empties it:
  pages:
    /: <a href=/basket/add>Take it</a>
    /basket/add: <form method=post action=/pay><button>Pay</button></form><form method=post action=/delete><button>Empty</button></form>
    /delete: <p>Gone
  route: |
    - open: /
    - click: link "Take it"
    - {click: button "Pay", irreversible: true}
    cleanup:
    - click: button "Empty"
  check: "expect: [{see: Pay}]"
  once: [^POST /delete]

a click whose request the site refuses has not cleaned up:
  pages:
    /: <form method=post action=/add><button>Add</button></form>
    /add: '<p>Added <button onclick="fetch(`/delete`, {method: `DELETE`})">Delete</button>'
    /delete: {status: 500}
  route: *notes
  check: *added
  gives: {warnings: [cleanup]}
  says: [answered 500]

a row that names the run is ticked and then removed, after a failure between two writes:
  pages:
    /: *titled_form
    /add: &ticked_row |
      <form method=post action=/delete><table><tr><td><input type=checkbox><td>{{ title }}</table><button>Remove those</button></form>
    /delete: <p>Gone
  route: |
    - open: /
    - {fill: label "Title", with: "Check {{ run.id }}"}
    - click: button "Add"
    - click: button "Pin"
    cleanup:
    - check: row has "{{ run.id }}" >> checkbox
    - click: button "Remove those"
  check: *added
  gives: {cause: drift, warnings: []}
  requests: [^POST /delete]

a record that is there and cannot be removed is told of:
  pages: {/: *titled_form, /add: *ticked_row}
  route: |
    - open: /
    - {fill: label "Title", with: "Check {{ run.id }}"}
    - click: button "Add"
    - click: button "Pin"
    cleanup:
    - click: row has "{{ run.id }}" >> button "Delete"
  check: *added
  gives: {cause: drift, warnings: [cleanup]}

no further case runs after a failed cleanup, and the run is no pass:
  pages: {/notes: {status: 201, body: '{"id": 7}'}, /notes/7: {status: 403}}
  route: &titled |
    - {request: /notes, body: {title: "{{ title }}"}, read: {id: /id}}
    cleanup:
    - {request: "/notes/{{ id }}", method: DELETE}
  check: &three-titles |
    inputs: {title: first}
    expect: [{output: id}]
    cases: [{inputs: {title: second}}, {inputs: {title: third}}]
  gives: {verdict: error, cause: cleanup, case: 1, warnings: [cleanup]}
  exits: 2
  says: [only 1 of 3 cases ran, cleanup step]
  once: [^POST /notes]

every case runs while the cleanup works:
  pages: {/notes: {status: 201, body: '{"id": 7}'}, /notes/7: "{}"}
  route: *titled
  check: *three-titles
  gives: {warnings: []}
  once: [^POST.*first, ^POST.*second, ^POST.*third]

a record that went to an API on another host is cleaned up:
  pages:
    /: |
      <input id=title aria-label=Title><button onclick="add()">Add</button><p id=notes></p>
      <form method=post action=/delete><button>Delete</button></form>
      <script>
        const add = () => fetch('{{ other_host }}/notes', {method: 'POST', body: title.value})
          .then(() => notes.append(title.value))
      </script>
    /notes: &open-api {body: "{}", headers: {access-control-allow-origin: "*"}}
    /delete: <p>Gone
  route: &typed-note |
    - open: /
    - {fill: label "Title", with: Groceries}
    - click: button "Add"
    cleanup:
    - click: button "Delete"
  check: *added
  gives: {cause: wrong_result, warnings: []}
  requests: [^POST /delete]

typed text that only analytics accepted is no record:
  pages:
    /: |
      <input id=title aria-label=Title><button onclick="add()">Add</button><p>Groceries</p>
      <form method=post action=/delete><button>Delete</button></form>
      <script>
        const post = (url) => fetch(url, {method: 'POST', body: title.value})
        const add = () => [post('/notes'), post('{{ other_host }}/track')]
      </script>
    /notes: {status: 422}
    /track: *open-api
  route: *typed-note
  check: *added
  gives: {verdict: fail}
  requests: [^POST /track]
  never: [^POST /delete]

a click that only asks for a confirmation has removed nothing:
  pages:
    /: &armed_list |
      <input aria-label=Title id=field><ul id=list></ul><button onclick="add()">Add</button>
      <script>
        async function add() {
          await fetch('/add', {method: 'POST', body: new URLSearchParams({title: field.value})});
          list.innerHTML = `<li>${field.value} <button onclick="ask(this)">Delete</button>`;
          field.value = '';
        }
        function ask(button) {
          if (button.textContent === 'Sure?') fetch('/delete', {method: 'POST'});
          button.textContent = 'Sure?';
        }
      </script>
    /add: ok
    /delete: ok
  route: |
    - open: /
    - {fill: textbox "Title", with: "Note {{ run.id }}"}
    - click: button "Add"
    cleanup:
    - click: listitem has "{{ run.id }}" >> button "Delete"
  check: &sees_delete "step_timeout: 2s\nexpect: [{see: Delete}]"
  gives: {verdict: pass, warnings: [cleanup]}

with the confirmation it has, though the page goes on showing the record:
  pages: {/: *armed_list, /add: ok, /delete: ok}
  route: |
    - open: /
    - {fill: textbox "Title", with: "Note {{ run.id }}"}
    - click: button "Add"
    cleanup:
    - click: listitem has "{{ run.id }}" >> button "Delete"
    - click: button "Sure?"
  check: *sees_delete
  gives: {verdict: pass, warnings: []}
  once: [^POST /delete]

after a failure, a click that has removed nothing prevents a second record:
  pages: {/: *armed_list, /add: ok, /delete: ok}
  route: |
    - open: /
    - {fill: textbox "Title", with: "Note {{ run.id }}"}
    - click: button "Add"
    - click: button "Publish"
    cleanup:
    - click: listitem has "{{ run.id }}" >> button "Delete"
  check: *sees_delete
  gives: {cause: drift, warnings: [cleanup]}
  once: [^POST /add]

a link to a page that asks "Are you sure?" has removed nothing:
  pages:
    /: &new_note <form method=post action=/add><input aria-label=Title name=title><button>Add</button></form>
    /add: &added_note <ul><li>{{ title }} <a href="/notes/7/delete">Delete</a></ul>
    /notes/7/delete: &are_you_sure <p>Are you sure you want to delete <b>this note</b>? <a href=/gone>Yes</a>
    /gone: <p>Done
  route: &deletes_by_link |
    - open: /
    - {fill: textbox "Title", with: "Note {{ run.id }}"}
    - click: button "Add"
    cleanup:
    - click: listitem has "{{ run.id }}" >> link "Delete"
  check: *sees_delete
  gives: {verdict: pass, warnings: [cleanup]}
  says: [ask for a confirmation]

nor has one to a form that asks no question, whatever is opened next:
  pages:
    /: *new_note
    /add: *added_note
    /notes/7/delete: <h1>This note</h1><form method=post><button>Confirm</button></form>
  route: |
    - open: /
    - {fill: textbox "Title", with: "Note {{ run.id }}"}
    - click: button "Add"
    cleanup:
    - click: link "Delete"
    - open: /
  check: *sees_delete
  gives: {verdict: pass, warnings: [cleanup]}

a step that answers the page's question completes the cleanup:
  pages: {/: *new_note, /add: *added_note, /notes/7/delete: *are_you_sure, /gone: <p>Done}
  route: |
    - open: /
    - {fill: textbox "Title", with: "Note {{ run.id }}"}
    - click: button "Add"
    cleanup:
    - click: listitem has "{{ run.id }}" >> link "Delete"
    - click: link "Yes"
  check: *sees_delete
  gives: {verdict: pass, warnings: []}
  once: [^GET /gone]

a link that deletes at once needs no confirmation, though its page offers to delete more:
  pages:
    /: *new_note
    /add: *added_note
    /notes/7/delete: |
      <p>The note was deleted. Do you want to delete another?<ul><li>Other <a href="/notes/8/delete">Delete</a></ul>
      <form method=post><input aria-label=Title name=title><button>Add</button></form>
      <form method=post><button>Delete selected</button></form>
  route: *deletes_by_link
  check: *sees_delete
  gives: {verdict: pass, warnings: []}

a question that is fetched into the page needs an answer too:
  pages:
    /: *new_note
    /add: |
      <ul><li>{{ title }} <a href="#" onclick="ask()">Delete</a></ul><div id=modal></div>
      <script>async function ask() { modal.innerHTML = await (await fetch('/ask')).text(); }</script>
    /ask: <p>Are you sure?</p><button>Yes</button>
  route: *deletes_by_link
  check: *sees_delete
  gives: {verdict: pass, warnings: [cleanup]}

a dialog that closes a moment after its answer has been answered:
  pages:
    /: *new_note
    /add: |
      <ul><li>{{ title }} <a href="#" onclick="modal.hidden = false">Delete</a></ul>
      <div id=modal hidden><p>Are you sure?</p><button onclick="answer()">Yes</button></div>
      <script>function answer() { fetch('/gone'); setTimeout(() => modal.remove(), 700); }</script>
    /gone: ok
  route: |
    - open: /
    - {fill: textbox "Title", with: "Note {{ run.id }}"}
    - click: button "Add"
    cleanup:
    - click: listitem has "{{ run.id }}" >> link "Delete"
    - click: button "Yes"
  check: "expect: [{see: Delete}]"
  gives: {verdict: pass, warnings: []}

the address may name the deletion in its query:
  pages:
    /: *new_note
    /add: <ul><li>{{ title }} <a href="/index?action=delete&id=7">Delete</a></ul>
    /index: <p>The note will be lost.<form method=post><button>Delete</button></form>
  route: *deletes_by_link
  check: *sees_delete
  gives: {verdict: pass, warnings: [cleanup]}

a form that is answered with the rest of the list has deleted its record:
  pages:
    /: *new_note
    /add: <ul><li>{{ title }} <form method=post action=/delete><button>Delete</button></form></ul>
    /delete: <ul><li>Other <form method=post action=/delete><button>Delete</button></form></ul>
  route: |
    - open: /
    - {fill: textbox "Title", with: "Note {{ run.id }}"}
    - click: button "Add"
    cleanup:
    - click: listitem has "{{ run.id }}" >> button "Delete"
  check: *sees_delete
  gives: {verdict: pass, warnings: []}
