steps:
  - open: /invoices
  - fill: textbox "Invoice number"
    with: "{{ number }}"
  - click: button "Look up"
  - read: row holds "{{ number }}" >> css ".balance"
    as: balance
  - read: row holds "{{ number }}" >> cell under "Days late"
    as: late
