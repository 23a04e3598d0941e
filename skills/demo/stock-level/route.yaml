# Requests alone start no browser.
steps:
  - request: /api/stock/{{ product }}
    read: {units: /in_stock}
