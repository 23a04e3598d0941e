steps:
  - open: /
  - fill: label "Password"
    with: "{{ secret.DATABASE_PASSWORD }}"
  - click: button "Login"
  - click: button "+ Table"
  - fill: placeholder "new_table_name"
    with: "{{ table }}"
  - click: button "Create"
cleanup:
  - open: /check_{{ run.id }}/drop/
  - click: button "Drop table"
