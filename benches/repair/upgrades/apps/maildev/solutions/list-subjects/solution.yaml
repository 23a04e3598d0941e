steps:
  - open: /
  - fill: placeholder "Search emails..."
    with: "{{ address }}"
  - wait: text /\d+ of \d+ emails/
  - read: testid "email-list-item" >> css ".gap-1 > .truncate"
    all: true
    as: subjects
