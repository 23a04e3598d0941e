steps:
  - open: /monitors
  - click: row holds "{{ monitor }}" >> button "Pause"
  - read: row holds "{{ monitor }}" >> css ".monitor-state"
    as: state
cleanup:
  - open: /monitors
  - click: row holds "{{ monitor }}" >> button "Resume"
