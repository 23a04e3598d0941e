steps:
  - open: /
  - click: link has "{{ package }}"
  - read: css ".dependency-item a"
    all: true
    as: dependencies
