steps:
  - open: /
  - read: row holds "{{ study }}" >> cell under "Best value"
    as: best
