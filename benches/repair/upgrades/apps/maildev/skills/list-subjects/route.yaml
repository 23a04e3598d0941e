steps:
  - open: /
  - fill: placeholder "Search..."
    with: "{{ address }}"
  - read: css ".email-item .title"
    pattern: '^(.*?)\s*To:'
    all: true
    as: subjects
