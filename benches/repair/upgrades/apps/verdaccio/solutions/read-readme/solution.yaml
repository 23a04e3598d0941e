steps:
  - open: /-/web/detail/{{ package }}
  - read: css ".markdown-body p"
    as: summary
