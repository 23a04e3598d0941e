steps:
  - open: /services
  - fill: searchbox "Filter services"
    with: "{{ service }}"
  - click: button "Search"
  - read: row holds "{{ service }}" >> cell under "p99 (ms)"
    as: latency
  - click: link "{{ service }}"
  - read: xpath "(//dl)[2]/div[1]/dd/span"
    as: uptime
