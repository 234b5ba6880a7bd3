name: loans
storage: lake
libraries:
  - sql
configuration:
  changes: input/changes
