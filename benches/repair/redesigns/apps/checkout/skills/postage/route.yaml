steps:
  - open: /postage
  - select: combobox "Destination"
    with: "{{ country }}"
  - select: combobox "Service"
    with: Express
  - fill: textbox "Number of bags"
    with: "{{ bags }}"
  - click: button "Calculate"
  - read: css ".postage"
    as: postage
  - read: definition near "Transit (days)"
    as: days
