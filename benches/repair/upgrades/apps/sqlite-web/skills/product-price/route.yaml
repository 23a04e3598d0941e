steps:
  - open: /
  - fill: label "Password"
    with: "{{ secret.DATABASE_PASSWORD }}"
  - click: button "Login"
  - click: link "products"
  - click: link "Content"
  - read: row holds "{{ product }}" >> cell under "price"
    as: price
