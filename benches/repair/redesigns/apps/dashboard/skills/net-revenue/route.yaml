steps:
  - open: /sales
  - select: combobox "Region"
    with: "{{ region }}"
  - select: combobox "Period"
    with: Last 30 days
  - read: testid "kpi-net"
    as: revenue
