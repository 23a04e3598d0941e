steps:
  - open: /contacts
  - click: button "New contact"
  - fill: textbox "Full name"
    with: "{{ name }}"
  - fill: label "Email"
    with: "{{ email }}"
  - select: combobox "Role"
    with: "{{ role }}"
  - click: button "Save contact"
  - click: button "Yes, add"
  - read: row holds "{{ name }}" >> testid "position"
    as: position
cleanup:
  - open: /contacts
  - click: row has "{{ run.id }}" >> button "Remove"
