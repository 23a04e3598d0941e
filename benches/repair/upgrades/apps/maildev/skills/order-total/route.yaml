steps:
  - open: /
  - click: text /Order {{ order }} confirmed/
  - read: 'text /Total:/'
    pattern: 'Total: (\S+)'
    as: total
