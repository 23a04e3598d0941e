steps:
  - open: /
  - fill: label "Password"
    with: "{{ secret.DATABASE_PASSWORD }}"
  - click: button "Login"
  - click: link "orders"
  - click: list has "Structure" >> link "Query"
  - fill: css "textarea"
    with: SELECT count(*) AS total FROM orders WHERE status = '{{ status }}'
  - click: button "Execute"
  - read: cell under "total"
    as: total
