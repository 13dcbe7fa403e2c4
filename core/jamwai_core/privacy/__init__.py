"""Keeping secrets and private text out of everything that is stored or sent."""
