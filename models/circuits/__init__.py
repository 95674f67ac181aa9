"""Stored circuits and transcoders, and what people mark in them."""
