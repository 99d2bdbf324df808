# Each line that must get a finding says so in a comment. `tools/check_with_server.py` shows that a
# real API server refuses the objects with errors, and accepts the others.
resources:
- built-in.yaml
- custom.yaml
- rules.yaml
- custom-rules.yaml
