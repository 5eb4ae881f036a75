"""Readers of the data that models train on, and are measured on."""
