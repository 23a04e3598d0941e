steps:
  - open: /
  - click: link has "{{ study }}"
  - click: link "Note"
  - click: main >> button
  - fill: main >> textbox
    with: "{{ note }}"
  - click: button "Save"
  - go: reload
