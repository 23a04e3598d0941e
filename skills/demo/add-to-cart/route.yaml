steps:
  - open: /search?q={{ product }}
  - click: link "{{ product }}"
  - fill: label "Quantity"
    with: "{{ quantity }}"
  - click: button "Add to cart"
  - read: row has "{{ product }}" >> cell under "Total"
    as: total
  # A check stops here, once it has found the button ready.
  - click: button "Place order"
    irreversible: true
