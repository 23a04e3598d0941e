steps:
  - open: /addresses
  - click: button "Add address"
  - fill: textbox "Nickname"
    with: "{{ nickname }}"
  - fill: textbox "Street"
    with: "{{ street }}"
  - fill: textbox "City"
    with: "{{ city }}"
  - check: checkbox "This is a business"
  - click: button "Save address"
  - read: row holds "{{ nickname }}" >> cell under "Location"
    as: location
cleanup:
  - open: /addresses
  - click: row has "{{ run.id }}" >> button "Delete"
