steps:
  - open: /
  - click: link "{{ tag }}"
  - read: css "td.title-col"
    all: true
    as: titles
