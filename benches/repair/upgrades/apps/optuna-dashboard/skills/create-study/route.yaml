steps:
  - open: /
  - click: button "Create new study"
  - click: menuitem "Single-objective"
  - fill: textbox "Study name"
    with: "{{ study }}"
  - check: 'label "Set maximize direction (default: minimize)"'
  - click: button "Create"
cleanup:
  - click: row has "{{ run.id }}" >> button "delete study"
  - click: button "Yes"
