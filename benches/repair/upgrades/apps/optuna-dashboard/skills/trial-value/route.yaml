steps:
  - open: /
  - click: link "{{ study }}"
  - read: row holds "{{ trial }}" >> cell under "Value"
    as: value
