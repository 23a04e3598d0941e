steps:
  - open: /
  - click: link has "{{ package }}"
  - read: listitem has "License"
    pattern: 'License\s*(\S+)'
    as: license
