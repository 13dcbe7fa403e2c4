"""What the tests and the benchmarks share. This package is not shipped."""
