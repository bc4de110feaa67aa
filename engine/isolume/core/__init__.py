"""What every part builds on: errors, checks, schemas, tables, layers, the journal and kernels."""
