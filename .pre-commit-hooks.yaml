# `check` needs few of Jamwai's packages. With --no-deps, pip installs those and no model or index.
- id: jamwai-check
  name: Jamwai's guards, on the staged change
  entry: jamwai check --staged
  stages: [pre-commit]
  language: python
  additional_dependencies: &packages
    - --no-deps
    - bracex>=2.5
    - chardet>=7.8
    - google-re2>=1.1
    - pyyaml>=6
    - tree-sitter-bash>=0.25
    - tree-sitter>=0.25
  pass_filenames: false
  always_run: true
- id: jamwai-message
  name: Jamwai's guards, on the staged change and its message
  entry: jamwai check --staged --message-file
  stages: [commit-msg]
  language: python
  additional_dependencies: *packages
  always_run: true
