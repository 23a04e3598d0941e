steps:
  - open: /
  - click: button has "{{ subject }}"
  - click: button "Delete email"
    irreversible: true
