# The route: the steps that do the job. A repair changes this file.
steps:
  - open: /
  - fill: searchbox "Search"
    with: "{{ product }}"
  - click: button "Find"
  - click: link "{{ product }}"
  - read: css ".price"
    as: price
