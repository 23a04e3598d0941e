steps:
  - open: /lists
  - fill: textbox "List name"
    with: "{{ name }}"
  - select: combobox "Occasion"
    with: "{{ occasion }}"
  - check: checkbox "Keep private"
  - click: button "Create list"
  - read: row holds "{{ name }}" >> cell under "Event"
    as: event
cleanup:
  - open: /lists
  - click: row has "{{ run.id }}" >> button "Delete"
