"""The operations. `catalogue.py` declares them."""
