steps:
  - open: /
  - click: link "SETTINGS"
  - fill: spinbutton "Hours"
    with: "{{ hours }}"
  - click: button "Save"
