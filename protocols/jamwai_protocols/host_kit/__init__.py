"""What every host's package is built from."""
