steps:
  - open: /browse
  - select: combobox "Category"
    with: "{{ category }}"
  - select: combobox "Sort by"
    with: Lowest price
  - check: checkbox "In stock only"
  - read: css "tbody tr:first-child td:nth-child(2) > span"
    as: price
