steps:
  - open: /#/detail/{{ package }}
  - read: css ".markdown-body p"
    as: summary
