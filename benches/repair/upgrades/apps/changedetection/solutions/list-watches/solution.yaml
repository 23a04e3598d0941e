steps:
  - open: /
  - click: css ".button-tag" has "{{ tag }}"
  - read: css ".watch-title"
    all: true
    as: titles
