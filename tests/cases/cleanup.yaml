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
  gives: {cause: drift}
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
