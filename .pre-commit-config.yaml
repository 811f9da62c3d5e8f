# The same pinned tools as CI, from the checkout's own environment.
repos:
  - repo: local
    hooks:
      - id: lint
        name: ruff and import-linter
        entry: python3 dev.py lint
        language: system
        types: [python]
        pass_filenames: false
      - id: type-check
        name: mypy
        entry: python3 dev.py type-check
        language: system
        types: [python]
        pass_filenames: false
