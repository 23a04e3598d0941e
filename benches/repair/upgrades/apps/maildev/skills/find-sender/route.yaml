steps:
  - open: /
  - click: link has "{{ subject }}"
  - click: link has "HTML"
  - click: link has "Headers"
  - read: row holds "from" >> cell nth 2
    as: sender
