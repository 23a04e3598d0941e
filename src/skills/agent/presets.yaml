# The commands of the presets.

claude-code:
  format: claude-code
  command:
    - claude
    - --print
    - "{{ prompt }}"
    # In print mode, this format needs `--verbose`.
    - --output-format=stream-json
    - --verbose
    # A personal skill of the same name would otherwise be loaded in place of the one under test.
    - --setting-sources=project
    - --no-session-persistence
    # Nobody is there to answer, so any other tool is refused.
    - --permission-mode=dontAsk
    - --allowedTools=Skill,Read,Glob,Grep,Bash,WebFetch

codex:
  format: codex
  command:
    - codex
    - exec
    - --json
    # The scratch folder is no repository.
    - --skip-git-repo-check
    - --ephemeral
    # Commands may write only to the scratch folder. By default they have no network.
    - --sandbox=workspace-write
    - --config=sandbox_workspace_write.network_access=true
    - "{{ prompt }}"
