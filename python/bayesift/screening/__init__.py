"""Screening tables of accounts. Import `Screener` from `bayesift`."""
