steps:
  - open: /
  - click: link has "{{ study }}"
  - read: css ".MuiCard-root" has "Best Trial" >> css "h3"
    as: best
