a renamed button of the cleanup is repaired while the route passes:
  pages: &notes
    /: <form method=post action=/notes><input name=title aria-label=Title><button>Add</button></form>
    /notes: |
      <h1>Saved</h1><table><tr><td>Theirs<td><form method=post action=/drop><button name=title value=Theirs>Delete</button></form>
      <tr><td>{{ title }}<td><form method=post action=/drop><button name=title value="{{ title }}">Delete</button></form></table>
    /drop: <h1>Gone</h1>
  later:
    /notes: |
      <h1>Saved</h1><table><tr><td>Theirs<td><form method=post action=/drop><button name=title value=Theirs>Remove</button></form>
      <tr><td>{{ title }}<td><form method=post action=/drop><button name=title value="{{ title }}">Remove</button></form></table>
  route: &add_and_delete |
    - open: /
    - {fill: label "Title", with: "Test {{ run.id }}"}
    - click: button "Add"
    cleanup:
    - click: row holds "Test {{ run.id }}" >> button "Delete"
  check: &saved "step_timeout: 1s\nexpect: [{see: Saved}]"
  never: [title=Theirs]
  becomes: |
    - open: /
    - {fill: label "Title", with: "Test {{ run.id }}"}
    - click: button "Add"
    cleanup:
    - click: row holds "Test {{ run.id }}" >> button "Remove"

a cleanup that can only delete everything is not repaired, and no further record is made:
  pages: *notes
  later:
    /notes: <h1>Saved</h1><p>{{ title }}</p><form method=post action=/drop><button name=all value=1>Delete all</button></form>
  route: *add_and_delete
  check: *saved
  exits: 3
  gives: {result: not_repaired, trials: 1}
  never: ['^POST /drop']

a cleanup does not begin with the button that the route has just pressed under its new name:
  pages:
    /: &signature |
      <h1>Signature</h1><form method=post action=/keep><input name=text aria-label=Text>
      <button>Keep it</button><button class=second formaction=/standard>Use the standard</button></form>
    /keep: |
      <h1>Saved</h1><form method=post action=/keep><input name=text aria-label=Text>
      <button>Keep it</button><button class=second formaction=/standard>Use the standard</button></form>
    /standard: *signature
  later:
    /: <h1>Signature</h1><form method=post action=/keep><input name=text aria-label=Text><button>Bewaren</button></form>
    /keep: |
      <h1>Saved</h1><form method=post action=/keep><input name=text aria-label=Text>
      <button formaction=/standard>Gewone tekst</button><button class=second>Bewaren</button></form>
  route: |
    - open: /
    - {fill: label "Text", with: Regards}
    - click: button "Keep it"
    cleanup:
    - click: button "Use the standard"
  check: *saved
  becomes: |
    - open: /
    - {fill: label "Text", with: Regards}
    - click: button "Bewaren"
    cleanup:
    - click: button "Gewone tekst"

search does not leave the only page from which the record could be removed:
  pages:
    /: <form method=post action=/keep><input name=text aria-label=Text><button>Keep it</button></form>
    /keep: <h1>Saved</h1><a href=/help>Help</a><form method=post action=/standard><button>Use the standard</button></form>
    /standard: <h1>Standard</h1>
    /help: <h1>Help</h1>
  later:
    /keep: <h1>Saved</h1><a href=/help>Help</a>
  route: |
    - open: /
    - {fill: label "Text", with: Regards}
    - click: button "Keep it"
    cleanup:
    - click: button "Use the standard"
  check: *saved
  exits: 3
  gives: {result: not_repaired, trials: 1}
  never: ['/help']
