"""What Jamwai does when something happens in a host. `wire.py` has the events themselves."""
