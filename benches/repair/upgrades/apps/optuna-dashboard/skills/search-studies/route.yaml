steps:
  - open: /
  - fill: textbox "Search study"
    with: "{{ word }}"
  - wait: link "demand-forest"
    until: gone
  - read: table >> link
    all: true
    as: studies
