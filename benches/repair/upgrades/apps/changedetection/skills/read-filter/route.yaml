steps:
  - open: /
  - click: row has "{{ watch }}" >> link "Edit"
  - click: link "Filters & Triggers"
  - read: textbox "CSS/JSONPath/JQ/XPath Filters"
    as: filter
