"""Readers for the real data that models are measured on."""
