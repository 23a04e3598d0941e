steps:
  - open: /
  - fill: searchbox "Search products"
    with: "{{ product }}"
  - click: button "Find"
  - click: link "{{ product }}"
  - read: definition near "Product weight (kg)"
    as: weight
  - read: testid "price"
    as: price
