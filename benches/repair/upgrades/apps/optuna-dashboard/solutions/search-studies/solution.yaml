steps:
  - open: /
  - fill: textbox "Search study"
    with: "{{ word }}"
  - wait: link has "demand-forest"
    until: gone
  - read: main >> link >> heading
    pattern: '^\d+\. (.+)$'
    all: true
    as: studies
