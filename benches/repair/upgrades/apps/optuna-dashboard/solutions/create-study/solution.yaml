steps:
  - open: /
  - click: button "Create"
  - fill: textbox "Study name"
    with: "{{ study }}"
  - select: dialog >> combobox
    with: Maximize
  - click: dialog >> button "Create"
cleanup:
  - click: css ".MuiCard-root" has "{{ run.id }}" >> button "delete study"
  - click: button "Yes"
