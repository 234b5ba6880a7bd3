# Paths are relative to this file.
name: orders
storage: lake
libraries:
  - pipeline.sql
configuration:
  input: input
