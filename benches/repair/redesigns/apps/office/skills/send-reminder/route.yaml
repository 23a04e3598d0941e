steps:
  - open: /invoices
  - click: link "{{ number }}"
  - click: button "Write reminder"
  - select: combobox "Tone"
    with: Friendly
  - fill: textbox "Message"
    with: "{{ message }}"
  - click: button "Review"
  - read: css "#recipient"
    as: recipient
  - click: button "Send reminder"
    irreversible: true
