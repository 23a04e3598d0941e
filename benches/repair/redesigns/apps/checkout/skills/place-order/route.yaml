steps:
  - open: /
  - click: row holds "{{ coffee }}" >> button "Buy once"
  - fill: textbox "Recipient"
    with: "{{ recipient }}"
  - fill: textbox "Street address"
    with: "{{ street }}"
  - click: button "Choose delivery"
  - select: combobox "Delivery speed"
    with: Express
  - click: button "Review order"
  - read: testid "order-total"
    as: total
  - click: button "Place order"
    irreversible: true
