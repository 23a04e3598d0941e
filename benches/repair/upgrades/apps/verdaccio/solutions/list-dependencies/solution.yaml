steps:
  - open: /
  - click: link has "{{ package }}"
  - click: tab "Dependencies"
  - read: 'button /: \^/'
    pattern: '^(.+):'
    all: true
    as: dependencies
