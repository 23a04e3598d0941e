steps:
  - open: /
  - click: row has "{{ watch }}" >> link "Edit"
  - fill: spinbutton "Hours"
    with: "{{ hours }}"
  - click: button "Save"
  - click: row has "{{ watch }}" >> link "Edit"
  - read: spinbutton "Hours"
    as: saved_hours
