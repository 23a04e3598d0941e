steps:
  - open: /
  - fill: label "Password"
    with: "{{ secret.DATABASE_PASSWORD }}"
  - click: button "Login"
  - click: link "{{ table }}"
  - click: link "+ Add column"
  - fill: label "Column name"
    with: "{{ column }}"
  - select: label "Column type"
    with: TEXT
  - click: button "Add column"
cleanup:
  - click: row has "{{ run.id }}" >> link "Drop"
  - click: button "Drop column"
