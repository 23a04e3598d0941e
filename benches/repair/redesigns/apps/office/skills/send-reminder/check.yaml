goal: Send a friendly reminder about an invoice
site: "{{ env.SITE_URL }}"
step_timeout: 2s
inputs:
  number: "1042"
  message: Could you look at this invoice?
expect:
  - see: "Reminder for invoice {{ number }}"
  - output: recipient
cases:
  - inputs: {number: "1057"}
    expect:
      - output: recipient
        equals: Birchwood Cafe
