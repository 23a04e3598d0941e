steps:
  - open: /
  - click: link has "{{ subject }}"
  - click: css ".email-toolbar" >> link has "Delete"
    irreversible: true
