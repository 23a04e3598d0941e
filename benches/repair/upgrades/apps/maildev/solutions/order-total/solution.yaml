steps:
  - open: /
  - click: text /Order {{ order }} confirmed/
  - read: 'title "Email HTML content" >> text /Total:/'
    pattern: 'Total: (\S+)'
    as: total
