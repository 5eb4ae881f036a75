"""Metrics and reports, for bags and data sets alike."""
